#pragma once

#include <cstddef>
#include <string>

#include "choose/system_libraries.hpp"
#include "format/manifest.hpp"
#include "os/file.hpp"
#include "settings.hpp"

namespace nb {

inline std::string path_in(const std::string& directory, const File& file) {
  return file.host_path.empty() ? os::join(directory, file.name) : file.host_path;
}

/// A variant in its directory: what every part of loading works on.
struct Site {
  const Variant& variant;
  std::string directory;
  const Settings& settings;
  SystemLibraries& system;
  bool is_tree = variant.is_tree();

  [[nodiscard]] std::string path_of(std::size_t file) const {
    return path_in(directory, variant.files[file]);
  }
  /// Whether a loaded library's path is in the directory.
  [[nodiscard]] bool holds(const std::string& path) const;
};

/// Without the "." and ".." that run paths leave in the path of a loaded library.
std::string plain_path(const std::string& path);

/// Whether a loaded library's path is in `directory`, at any depth.
bool lies_below(const std::string& directory, const std::string& path);

}  // namespace nb
