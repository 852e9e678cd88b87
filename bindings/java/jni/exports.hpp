// What a loaded library offers the JVM.
#pragma once

#include <set>
#include <string>

namespace nb::jni {

/// Whether System.load of this library could run a JNI_OnLoad: its own, or a dependency's.
bool reaches_on_load(const std::string& path);

/// The dotted names of the classes whose native methods it exports by name; none if unknown.
std::set<std::string> exported_classes(const std::string& path);

/// Whether a library seems to have native methods for that class. This does not load it.
bool names_class(const std::string& path, const std::string& name);

}  // namespace nb::jni
