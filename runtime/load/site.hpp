#pragma once

#include <cstddef>
#include <string>

#include "choose/system_libraries.hpp"
#include "directory/placement.hpp"
#include "format/manifest.hpp"
#include "os/file.hpp"
#include "settings.hpp"

namespace nb {

/// A variant in its directory: what every part of loading works on.
struct Site {
  const Variant& variant;
  Placement& placement;
  const Settings& settings;
  SystemLibraries& system;
  std::string directory = placement.path();
  bool is_tree = variant.is_tree();

  [[nodiscard]] std::string path_of(std::size_t file) const {
    return placement.path_of(variant.files[file]);
  }
  /// Whether a loaded library's path is in the directory.
  [[nodiscard]] bool holds(const std::string& path) const;
};

/// Without the "." and ".." that run paths leave in the path of a loaded library.
std::string plain_path(const std::string& path);

/// Whether a loaded library's path is in `directory`, at any depth.
bool lies_below(const std::string& directory, const std::string& path);

}  // namespace nb
