#include "format/closure.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace nb {

Closure::Closure(const Variant& variant, const std::vector<std::size_t>& roots)
    : variant_(variant), importer_(variant.files.size(), variant.files.size()) {
  const auto reach = [&](std::size_t file, std::size_t importer) {
    if (!contains(file)) {
      importer_[file] = importer;
      files_.push_back(file);
    }
  };
  for (const std::size_t root : roots) {
    reach(root, root);
  }
  for (std::size_t next = 0; next < files_.size();) {
    const std::size_t importer = files_[next++];
    for (const Need& need : variant.files[importer].needs) {
      reach(need.file, importer);
    }
  }
  std::sort(files_.begin(), files_.end());
}

std::string Closure::chain_to(std::size_t file) const {
  std::vector<std::string> names{printable(variant_.files[file].name)};
  while (importer_[file] != file) {
    file = importer_[file];
    names.push_back(printable(variant_.files[file].name));
  }
  std::reverse(names.begin(), names.end());
  return joined(names, " -> ");
}

}  // namespace nb
