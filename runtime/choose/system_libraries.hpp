#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "format/closure.hpp"
#include "format/manifest.hpp"
#include "os/library.hpp"

namespace nb {

/// Finds the system libraries that a variant needs, and keeps them loaded. Imports then bind to
/// them, even to those from folders that the OS loader does not search.
class SystemLibraries {
 public:
  /// `search` adds to the variant's own system_search.
  SystemLibraries(const Variant& variant, const std::vector<std::string>& search, const Log& log);

  /// Loads all that `closure` needs from the system. Explains the first library that is missing,
  /// broken or too old. No code of the bundle runs.
  std::optional<std::string> provide(const Closure& closure);

 private:
  struct Found {
    os::Library library;
    std::vector<std::string> versions;
  };

  std::optional<std::string> find(const SystemNeed& need, const Closure& closure,
                                  std::size_t importer);
  [[nodiscard]] std::optional<std::string> check_versions(const SystemNeed& need,
                                                          const Closure& closure,
                                                          std::size_t importer) const;

  const Variant& variant_;
  std::vector<std::string> search_;
  Log log_;
  std::map<std::string, Found> found_;
};

/// Replaces each ${NAME} with that environment variable. Returns nothing if one is unset.
std::optional<std::string> expand_variables(std::string_view text);

}  // namespace nb
