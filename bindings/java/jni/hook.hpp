// Lets bundles answer System.loadLibrary.
//
// Before the JDK tries any library file, it asks its native method findBuiltinLib whether a library
// of that name is part of the JVM. Given a name in answer, it looks that up among the libraries of
// the caller's class loader, and is done if it is there. So we take that method's place, load the
// bundled library for the caller, and answer with its path. No list of folders changes, so there is
// nothing for the JIT to have folded, and the JDK itself refuses another class loader's library.
//
// That method is told no folder. So we also stand before the JDK's native method that opens a file:
// if the file is a bundle's, as with System.load of a declared path, what it needs is loaded first.
#pragma once

#include <jni.h>

#include <string>
#include <string_view>

#include "call.hpp"

namespace nb::jni {

/// From now on, a request for a file that an open bundle has goes to findLibrary in its shim's
/// class Core. `java_library` is the path of the JDK's libjava. Throws UnknownJvm.
void install_hook(const Call& call, const std::string& java_library);

/// Tells the hook that this thread's next request for that file name is the shim's own System.load,
/// which it then leaves alone. An empty name takes that back.
void expect_own_load(std::string_view file);

}  // namespace nb::jni
