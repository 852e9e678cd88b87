// Lets bundles answer System.loadLibrary, JNA's Native.load and FFM's libraryLookup.
//
// Before the JDK tries any library file, it asks its native method findBuiltinLib whether a library
// of that name is part of the JVM. If the answer is a name, the JDK looks that up among the
// libraries of the caller's class loader, and is done if it is there. So we replace that method,
// load the bundled library for the caller, and answer with its path. Unlike a change to
// java.library.path, this cannot be defeated by the JIT's constant folding, and the JDK itself
// still refuses another class loader's library.
//
// findBuiltinLib gets only a file name. So we also wrap the JDK's native method that opens a file
// by its path. If the file belongs to a bundle, its dependencies are loaded first.
//
// JNA and FFM each open every library through one native method, and we replace those too. Each
// request goes to the Java method Core.answer of every shim.
#pragma once

#include <jni.h>
#include <nativebundle/nativebundle.h>

#include <string>

namespace nb::jni {

/// Sends requests to the calling shim's class Core from now on. `java_library` is the path of the
/// JDK's libjava. Returns why System.loadLibrary and why FFM will not be served, or "" for each.
jobjectArray install_hook(jstring java_library);

/// Does what System.load(path) does when the class `caller` calls it. The hook passes this load
/// straight to the JDK, and does not ask the shims about it.
void load_as(jclass caller, const std::string& path);

/// Passes a request to all shims, of any release. Returns the first answer, or null.
jstring ask_shims(const std::string& request);

/// Replaces a native method of the JDK. `original` is the function that the replacement forwards
/// to. If it is still null, this first sets it to libjava's function `symbol`.
void replace_jdk_method(jclass holder, const JNINativeMethod& method, const std::string& symbol,
                        void*& original);

// The functions below are in dlopen_hooks.cpp.

/// Replaces JNA's Native.open. `jna` is the class com.sun.jna.Native.
void JNICALL install_jna_hook(JNIEnv* jni, jclass core, jclass jna);

/// Replaces the JDK's methods behind SymbolLookup. It needs Java 19 or later.
void install_ffm_hooks();

/// Records that the JVM has loaded `path`, which is the `library` of `bundle` or a proxy for it
/// (see for_jni::open_proxy). Until the bundle's records are forgotten, SymbolLookup.loaderLookup
/// does not find the symbols of the library's bundled dependencies through it.
void remember_jvm_library(const nb_bundle* bundle, const std::string& path,
                          const std::string& library);
void forget_jvm_libraries(const nb_bundle* bundle);

}  // namespace nb::jni
