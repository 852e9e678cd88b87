// Finds the libraries that a variant needs from the system. Choosing a variant uses this to learn
// whether the variant can run, and loading uses the places that it found.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "format/closure.hpp"
#include "format/manifest.hpp"
#include "os/library.hpp"
#include "os/library_search.hpp"

namespace nb {

struct HostCopy {
  std::string path;        ///< Empty if the host has no copy that loads.
  bool is_usable = false;  ///< It has all the symbols and versions that its importers need.
};

/// Finds system libraries, including those in folders that the OS loader does not search.
///
/// On Linux, a library is checked by reading its headers, and its load is deferred until its
/// importers load. That is because it may bind to their symbols, or import a bundled library. On
/// other systems the only check is to load it, and it then stays loaded.
class SystemLibraries {
 public:
  /// `search` adds to the variant's own system_search. `has_next_variant` says that another variant
  /// could be chosen instead. It is then worth reading a library's symbols too, to be sure that it
  /// will load.
  SystemLibraries(const Variant& variant, const std::vector<std::string>& search, const Log& log,
                  bool has_next_variant);

  /// Finds all that `closure` needs from the system. Returns an error message for the first library
  /// that is missing, broken or too old. No code of the bundle runs.
  std::optional<std::string> provide(const Closure& closure);

  /// Finds the host's copy for an import of `name`, and checks its versions and symbols.
  HostCopy copy_of(const std::string& name, const Terms& terms);

  /// Where provide() found a system library whose load it deferred. Null for any other name.
  [[nodiscard]] const os::Place* deferred_place(const std::string& name) const;

  /// The bundled files that system libraries import, as far as provide() has seen.
  [[nodiscard]] const std::vector<std::size_t>& bundled_imports() const { return bundled_imports_; }

  void log_to(const Log& log) { log_ = log; }

 private:
  struct Found {
    std::optional<os::Library> library;  ///< Nothing if its load is deferred.
    os::Place place;
    std::vector<std::string> versions;
  };
  /// A system library and all its dependencies, split into system libraries and bundled files.
  struct Tree {
    std::map<std::string, Found> libraries;
    std::vector<std::size_t> bundled;
  };

  enum class ImportState { absent, broken, usable };

  static Found loaded(os::Library library);
  std::optional<std::string> find(const SystemNeed& need, const std::string& needed_by);
  bool defer_load(const std::string& name, const os::Place& place);
  bool follow(const std::string& name, const os::Place& place, Tree& tree) const;
  ImportState follow_import(const os::InspectedImport& import, Tree& tree) const;
  [[nodiscard]] std::optional<std::string> check_versions(const SystemNeed& need,
                                                          const Closure& closure,
                                                          std::size_t importer) const;

  const Variant& variant_;
  std::vector<std::string> search_;
  Log log_;
  bool has_next_variant_;
  std::map<std::string, Found> found_;
  /// The files whose system libraries have all been found.
  std::set<std::size_t> provided_;
  std::vector<std::size_t> bundled_imports_;
  /// The part of bundled_imports_ that provide() has yet to check.
  std::vector<std::size_t> imported_by_system_;
};

/// Whether the system library that a bundled program would load has the versions and symbols in
/// `terms`. The program runs in a new process, so a copy that this process loaded does not count.
bool would_serve_a_program(const std::string& name, const Terms& terms);

/// Replaces each ${NAME} with that environment variable. Returns nothing if one is unset or empty.
std::optional<std::string> expand_variables(std::string_view text);

}  // namespace nb
