#pragma once

#include <cstddef>
#include <string>

#include "choose/system_libraries.hpp"
#include "format/manifest.hpp"
#include "os/file.hpp"
#include "settings.hpp"

namespace nb {

/// A variant in its directory: what every part of loading works on.
struct Site {
  const Variant& variant;
  std::string directory;
  const Settings& settings;
  SystemLibraries& system;

  [[nodiscard]] std::string path_of(std::size_t file) const {
    return os::join(directory, variant.files[file].name);
  }
};

}  // namespace nb
