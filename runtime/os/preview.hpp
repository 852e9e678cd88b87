// Looking at the system's libraries without loading them. Only Linux can: elsewhere nothing is ever
// found, and the only test of a library is to load it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace nb::os {

/// Where the loader would take an import from.
struct Place {
  /// How a stub gets the loader to take it from there.
  enum class Way {
    by_name,  ///< The usual search finds it, or a build of it for this CPU.
    by_path,
    by_importer,  ///< Not at all: run paths decide, and it must inherit its importer's.
  };

  std::string path;
  Way way = Way::by_path;
  /// The folders of each DT_RPATH that it inherits.
  std::vector<std::string> inherited;
};

struct PreviewedImport {
  std::string name;
  std::vector<std::string> versions;
  std::function<std::optional<Place>()>
      locate;  ///< Where the loader would find it, if it is not loaded.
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
std::optional<Preview> preview(const Place& place);

/// Whether the library at `path` defines each of these.
bool defines_all(const std::string& path, const std::vector<std::string>& symbols);

/// Whether these libraries may fail to load together, for want of a symbol or of static TLS.
bool may_not_load(const std::vector<std::string>& paths);

}  // namespace nb::os
