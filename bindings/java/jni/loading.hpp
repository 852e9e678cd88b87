// Loading a bundle's libraries for the JVM. With no name, these are about the entries.
#pragma once

#include <jni.h>
#include <nativebundle/nativebundle.h>

#include <optional>
#include <string>
#include <vector>

#include "call.hpp"

namespace nb::jni {

/// Loads a library, and offers each JNI library to `loader`, a Java JniLoader. What that declines
/// is loaded all the same, and is offered again by a later call.
void load_for_jvm(Call& call, nb_bundle* bundle, const std::optional<std::string>& name,
                  jobject loader);

/// The paths of those requested libraries that are no JNI libraries, and that the JVM can load
/// without mapping a second copy or running a dependency's JNI_OnLoad again.
std::vector<const char*> plain_paths(const Call& call, nb_bundle* bundle,
                                     const std::optional<std::string>& name);

}  // namespace nb::jni
