#pragma once

#include <jni.h>

namespace nb::jni {

/// Binds the native methods of a shim's class Core. Returns false if an exception is pending.
bool bind_natives(JNIEnv* env, jclass core);

}  // namespace nb::jni
