// Finds and inspects system libraries without loading them, for choose/ and load/elf/. This works
// only on Linux. Elsewhere nothing is ever found, and the only test of a library is to load it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace nb::os {

/// Where the loader would find an import.
struct Place {
  /// How a stub must list the library, so that the loader loads it from this place.
  enum class Way {
    by_name,      ///< The usual search finds it, or finds a build of it for this CPU.
    by_path,      ///< The usual search would miss it.
    by_importer,  ///< It is not listed: its importer must load it, so that it inherits run paths.
  };

  std::string path;
  Way way = Way::by_path;
  /// The DT_RPATH folders that the library inherits from its importers.
  std::vector<std::string> inherited;
};

/// One import of a library that is not loaded.
struct InspectedImport {
  std::string name;
  std::vector<std::string> versions;  ///< The symbol versions that are needed from it.
  /// Finds where the loader would take it from, if no library of its name is loaded.
  std::function<std::optional<Place>()> locate;
};

/// What a library's headers say: the symbol versions that it defines, and its imports.
struct LibraryFacts {
  std::vector<std::string> versions;
  std::vector<InspectedImport> imports;
};

/// Where a library that has no run path would find an import of this name.
std::optional<Place> locate(const std::string& import);

/// Whether LD_LIBRARY_PATH has a library of this name. On glibc, the program's run path counts too.
bool is_on_library_path(const std::string& name);

/// Reads a library's headers. Returns nothing if the file is not a library that this process could
/// load.
std::optional<LibraryFacts> inspect_library(const Place& place);

/// Whether the library at `path` defines every one of `symbols`.
bool defines_all(const std::string& path, const std::vector<std::string>& symbols);

/// Whether these libraries may fail to load together, because a symbol is missing, or because one
/// needs static thread-local storage, which can run out.
bool may_not_load(const std::vector<std::string>& paths);

}  // namespace nb::os
