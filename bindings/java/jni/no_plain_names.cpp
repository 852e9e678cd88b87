// The loaders of Windows and macOS cannot be given another name for a loaded library.
#include "plain_names.hpp"

namespace nb::jni {

std::vector<os::Library> add_plain_names(const nb_bundle* /*bundle*/, const char* /*library*/,
                                         const nb_options& /*options*/,
                                         const std::vector<std::string>& /*jdk_folders*/) {
  return {};
}

}  // namespace nb::jni
