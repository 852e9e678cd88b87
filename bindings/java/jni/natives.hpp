// The native methods of the Java class Core, and the smaller jobs that they are built from.
#pragma once

#include <jni.h>
#include <nativebundle/nativebundle.h>

#include <set>
#include <string>

namespace nb::jni {

/// Registers the functions of natives.cpp as the native methods of a shim's class Core.
void bind_natives(jclass core);

/// Presents a Java ResourceSource as an nb_source for the rest of this call. If the core must read
/// again in a later call, it asks that call's Core object for a new one. See source.cpp.
nb_source serve(jobject source);

/// Adds the dotted names of the classes for which a library exports native methods. Without
/// `whole_file`, it may miss some in a very large library. Throws os::FileError. See exports.cpp.
void add_exported_classes(const std::string& path, bool whole_file, std::set<std::string>& classes);

// The functions below are in declarations.cpp.

/// The callback for nb_options::host_setenv. It makes System.getenv see the change too.
void mirror_variable(void* user, const char* name, const char* value) noexcept;

/// Sets a bundle's system properties, except those that the user has set. Throws if another bundle
/// needs another value, or if mirror_variable has just failed for this bundle.
void apply_declarations(const nb_bundle* bundle);

/// Restores each of a bundle's properties to the value of the latest other bundle that declares it,
/// or else removes it. A value that the user or another bundle has set stays.
void withdraw_properties(const nb_bundle* bundle);

}  // namespace nb::jni
