// Looking at the system's libraries without loading them. Only Linux can: elsewhere nothing is ever
// found, and the only test of a library is to load it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace nb::os {

/// Where the loader would take an import from.
struct Place {
  std::string path;
  /// It is in the system's own folders, where the name alone finds the best build for this CPU.
  bool found_by_name = false;
};

struct PreviewedImport {
  std::string name;
  std::vector<std::string> versions;
  std::optional<Place> place;
};

struct Preview {
  std::vector<std::string> versions;
  std::vector<PreviewedImport> imports;
};

/// Where an import of this name would be found, by a library that has no run path.
std::optional<Place> locate(const std::string& import);

/// Whether LD_LIBRARY_PATH has a library of this name.
bool is_on_library_path(const std::string& name);

/// Nothing if the file is no library that this process could load.
std::optional<Preview> preview(const std::string& path);

/// Whether these libraries would fail to load together, for want of a symbol.
bool lack_a_symbol(const std::vector<std::string>& paths);

}  // namespace nb::os
