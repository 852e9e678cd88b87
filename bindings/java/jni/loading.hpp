// Loading a bundle's libraries for the JVM. With no name, these are about the entries.
#pragma once

#include <jni.h>
#include <nativebundle/nativebundle.h>

#include <optional>
#include <string>

#include "call.hpp"

namespace nb::jni {

/// Loads a library, and offers each JNI library to `loader`, a Java JniLoader. What that declines
/// is loaded all the same, and is offered again by a later call.
void load_for_jvm(Call& call, nb_bundle* bundle, const std::optional<std::string>& name,
                  jobject loader);

/// Has `loader` give the JVM those requested libraries that are no JNI libraries.
void show_to_jvm(Call& call, nb_bundle* bundle, const std::optional<std::string>& name,
                 jobject loader);

}  // namespace nb::jni
