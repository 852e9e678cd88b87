// The shims that this copy of the core serves: one for each class loader that has nativebundle.jar.
//
// A core is never unloaded, and the JVM gives a file to one class loader only. So that redeploys do
// not pile up cores, the first shim's defines a class in the boot loader, named for its CRC-32.
// Later shims find it, and its native method bind(Class) makes them users of that same core.
#pragma once

#include <jni.h>

#include <string>

#include "call.hpp"

namespace nb::jni {

/// Defines that class, unless another copy of the core just has.
void share_core(const Call& call, std::string class_name);

/// A weak reference to the caller's class Core, which stands for its shim.
jweak shim_of(const Call& call);

/// A local reference to that class, or null if its loader is gone.
jclass core_class_of(JNIEnv* env, jweak shim);

}  // namespace nb::jni
