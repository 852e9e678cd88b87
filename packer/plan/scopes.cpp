#include "plan/scopes.hpp"

#include <algorithm>

#include "plan/policy.hpp"

namespace nb::pack {

SearchScope::SearchScope(std::vector<std::size_t> files, std::size_t file_count)
    : files_(std::move(files)), places_(file_count, file_count) {
  for (std::size_t place = 0; place < files_.size(); ++place) {
    places_[files_[place]] = place;
  }
}

std::optional<std::size_t> SearchScope::first_of(const std::vector<std::size_t>& files) const {
  const auto first =
      std::min_element(files.begin(), files.end(),
                       [&](std::size_t a, std::size_t b) { return places_[a] < places_[b]; });
  return first != files.end() && contains(*first) ? std::optional(*first) : std::nullopt;
}

ImportGraph::ImportGraph(const Plan& plan) : variant_(plan.variant), imports_(plan.size()) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    if (origin.binary == nullptr) {
      continue;
    }
    // patchelf puts each new import first.
    std::vector<std::string> names(origin.edits.add_needed.rbegin(),
                                   origin.edits.add_needed.rend());
    for (const Import& import : origin.binary->imports) {
      names.push_back(base_name(import.name));
    }
    for (const std::string& name : names) {
      if (const auto imported = variant_.library_named(name)) {
        imports_[file].push_back(*imported);
      }
    }
  }
}

SearchScope ImportGraph::scope_of(std::size_t root) const { return walk(root, false); }

SearchScope ImportGraph::group_of(std::size_t root) const { return walk(root, true); }

SearchScope ImportGraph::walk(std::size_t root, bool with_manifest) const {
  std::vector<std::size_t> files;
  std::vector<bool> seen(imports_.size());
  const auto reach = [&](std::size_t file) {
    if (!seen[file]) {
      seen[file] = true;
      files.push_back(file);
    }
  };
  reach(root);
  for (std::size_t read = 0, completed = 0; (with_manifest ? completed : read) < files.size();) {
    if (read < files.size()) {
      const std::vector<std::size_t>& imports = imports_[files[read++]];
      std::for_each(imports.begin(), imports.end(), reach);
    } else {
      for (const Need& need : variant_.files[files[completed++]].needs) {
        reach(need.file);
      }
    }
  }
  return {std::move(files), imports_.size()};
}

std::vector<std::size_t> roots_of(const Variant& variant) {
  std::vector<std::size_t> roots = variant.entries;
  for (std::size_t file = 0; file < variant.files.size(); ++file) {
    if (variant.files[file].kind == FileKind::plugin) {
      roots.push_back(file);
    }
  }
  return roots;
}

bool has_another_opener(const Plan& plan, std::size_t file) {
  for (std::size_t other = 0; other < plan.size(); ++other) {
    const Binary* binary = plan.origins[other].binary;
    if (other != file && binary != nullptr && binary->elf->calls_dlopen) {
      return true;
    }
  }
  return false;
}

}  // namespace nb::pack
