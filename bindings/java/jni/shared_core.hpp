// How one copy of the core serves every class loader that has this release's nativebundle.jar.
//
// A core is never unloaded, and the JVM lets only one class loader load a given file. To keep
// redeployments from piling up cores, the first shim has its core define a class in the boot
// loader, named after the core's CRC-32. Later shims call its bind(Class) to use the same core.
//
// The class is also a Runnable, for work that must not keep any other class loader alive.
#pragma once

#include <jni.h>

#include "call.hpp"

namespace nb::jni {

/// Defines the shared class. Returns false if another copy of the core has just done so.
jboolean share_core(jstring dotted_name);

/// Makes the JDK's cleaner thread call `function(argument)` after `object` has been collected.
void run_when_collected(jobject object, void (*function)(void*), void* argument);

/// Runs `work` so that the JVM sees a class of the boot loader as the caller.
void run_as_jdk(Work work);

}  // namespace nb::jni
