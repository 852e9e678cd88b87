// The insides of the JDK that no public API reaches. JNI can, with no flag on the command line.
#pragma once

#include <jni.h>

#include "call.hpp"

namespace nb::jni {

/// A class of the boot loader, by its dotted name, or null. The caller's loader may hide it.
jclass find_boot_class(const Call& call, const char* name);

/// The first of two such classes that exists. Throws UnknownJvm, as the next two do.
jclass require_boot_class(const Call& call, const char* name, const char* older_name = nullptr);
jmethodID require_method(const Call& call, jclass type, const char* name, const char* signature);
jmethodID require_static(const Call& call, jclass type, const char* name, const char* signature);

/// Throws UnknownJvm unless load_as would work.
void require_load_as(const Call& call);

/// Does what System.load(path) does when the class `caller` calls it.
void load_as(const Call& call, jclass caller, jstring path);

/// Sets a variable in what System.getenv shows, or removes it for null. Throws UnknownJvm.
void set_variable(const Call& call, const char* name, const char* value);

}  // namespace nb::jni
