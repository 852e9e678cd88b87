#include "symbols/scopes.hpp"

#include <algorithm>

#include "base/names.hpp"

namespace nb::pack {
namespace {

/// Maps a file name to a library.
using LibraryNames = std::map<std::string, std::size_t>;

/// Appends the library that an import names, and returns whether there is one.
bool add_named(const LibraryNames& names, const std::string& import,
               std::vector<std::size_t>& libraries) {
  const auto found = names.find(leaf_of(import));
  if (found != names.end()) {
    libraries.push_back(found->second);
  }
  return found != names.end();
}

}  // namespace

std::vector<std::string> import_names(const Origin& origin) {
  std::vector<std::string> names;
  for (std::size_t i = 0; origin.binary != nullptr && i < origin.binary->imports.size(); ++i) {
    names.push_back(leaf_of(origin.binary->imports[i].name));
  }
  names.insert(names.end(), origin.edits.add_needed.begin(), origin.edits.add_needed.end());
  return names;
}

SearchScope::SearchScope(std::size_t file_count, const std::vector<std::size_t>& files)
    : places_(file_count, file_count) {
  add(files);
}

void SearchScope::add(const std::vector<std::size_t>& files) {
  for (const std::size_t file : files) {
    if (!contains(file)) {
      places_[file] = files_.size();
      files_.push_back(file);
    }
  }
}

std::optional<std::size_t> SearchScope::first_of(const std::vector<std::size_t>& files) const {
  const auto first = std::ranges::min_element(
      files, [&](std::size_t a, std::size_t b) { return places_[a] < places_[b]; });
  return first != files.end() && contains(*first) ? std::optional(*first) : std::nullopt;
}

ImportGraph::ImportGraph(const Plan& plan, const std::map<std::string, const Binary*>& system)
    : imports_(plan.size() + system.size()), needs_(imports_.size()) {
  LibraryNames by_name;
  for (const Origin& origin : plan.origins) {
    for (const std::string& name : plan.variant.bare_names(plan.variant.files[size()])) {
      by_name.emplace(name, size());
    }
    binaries_.push_back(origin.binary);
  }
  for (const auto& [name, binary] : system) {
    by_name.emplace(name, size());
    binaries_.push_back(binary);
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    // Two folders can each have a file of one name, so prefer the one that the import resolved to.
    LibraryNames resolved;
    for (const Need& need : plan.variant.files[file].needs) {
      needs_[file].push_back(need.file);
      for (const std::string& name : plan.variant.files[need.file].all_names()) {
        resolved.emplace(leaf_of(name), need.file);
      }
    }
    for (const SystemNeed& need : plan.variant.files[file].system) {
      add_named(by_name, need.name, needs_[file]);
    }
    for (const std::string& import : import_names(plan.origins[file])) {
      if (!add_named(resolved, import, imports_[file])) {
        add_named(by_name, import, imports_[file]);
      }
    }
  }
  for (std::size_t library = plan.size(); library < size(); ++library) {
    for (const Import& import : binary(library)->imports) {
      add_named(by_name, import.name, imports_[library]);
    }
  }
}

void ImportGraph::add_imports(SearchScope& scope, std::size_t start) const {
  for (std::size_t place = start; place < scope.files().size(); ++place) {
    scope.add(imports_[scope.files()[place]]);
  }
}

SearchScope ImportGraph::scope_of(std::size_t root) const {
  SearchScope scope(size(), {root});
  add_imports(scope, 0);
  return scope;
}

SearchScope ImportGraph::group_of(std::size_t root) const {
  SearchScope scope = scope_of(root);
  for (std::size_t place = 0; place < scope.files().size(); ++place) {
    const std::size_t known = scope.files().size();
    scope.add(needs_[scope.files()[place]]);
    add_imports(scope, known);
  }
  return scope;
}

}  // namespace nb::pack
