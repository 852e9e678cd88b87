// Models the order in which an ELF loader searches libraries for a symbol. A library is an index
// into the plan's files.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace nb::pack {

/// Returns the file names that a file imports, including those that an edit adds. The OS loader
/// does not see a dependency that only the manifest records.
std::vector<std::string> import_names(const Origin& origin);

/// The libraries that one dlopen searches, in order.
class SearchScope {
 public:
  SearchScope(std::size_t file_count, const std::vector<std::size_t>& files);

  /// Appends those of `files` that are not in the scope yet.
  void add(const std::vector<std::size_t>& files);
  [[nodiscard]] const std::vector<std::size_t>& files() const { return files_; }
  [[nodiscard]] bool contains(std::size_t file) const { return places_[file] != places_.size(); }
  /// Returns a file's position in the search. A file outside the scope comes after all others.
  [[nodiscard]] std::size_t place_of(std::size_t file) const { return places_[file]; }
  /// Returns the one of `files` that the search reaches first, if any is in the scope.
  [[nodiscard]] std::optional<std::size_t> first_of(const std::vector<std::size_t>& files) const;

 private:
  std::vector<std::size_t> files_;
  std::vector<std::size_t> places_;
};

/// The import graph as the loader will see it, with the edits that are decided so far. The
/// libraries in `system` get the indices after the plan's files. Other system libraries are left
/// out.
class ImportGraph {
 public:
  explicit ImportGraph(const Plan& plan, const std::map<std::string, const Binary*>& system = {});

  [[nodiscard]] std::size_t size() const { return binaries_.size(); }
  /// Returns null for a data file.
  [[nodiscard]] const Binary* binary(std::size_t library) const { return binaries_[library]; }
  [[nodiscard]] const std::vector<std::size_t>& imports_of(std::size_t library) const {
    return imports_[library];
  }

  /// Returns the scope of a plain dlopen of `root`: its imports, breadth first.
  [[nodiscard]] SearchScope scope_of(std::size_t root) const;
  /// Returns the scope when the runtime loads `root` as a group (see groups.hpp): its imports, and
  /// then the dependencies that only the manifest records.
  [[nodiscard]] SearchScope group_of(std::size_t root) const;

 private:
  /// Adds the imports of the files from the position `start` on, breadth first.
  void add_imports(SearchScope& scope, std::size_t start) const;

  std::vector<const Binary*> binaries_;
  std::vector<std::vector<std::size_t>> imports_;
  std::vector<std::vector<std::size_t>> needs_;
};

}  // namespace nb::pack
