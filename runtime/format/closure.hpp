#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "format/manifest.hpp"

namespace nb {

/// Some libraries of a variant, with all that they need from it.
class Closure {
 public:
  Closure(const Variant& variant, const std::vector<std::size_t>& roots);

  /// Indices into the variant's files, in load order.
  [[nodiscard]] const std::vector<std::size_t>& files() const { return files_; }

  [[nodiscard]] bool contains(std::size_t file) const {
    return importer_[file] != importer_.size();
  }

  /// The shortest way from a root to `file`: "libapp.so -> libcore.so.2".
  [[nodiscard]] std::string chain_to(std::size_t file) const;

 private:
  const Variant& variant_;
  std::vector<std::size_t> files_;
  /// For each file, the one that first needed it. A root is its own.
  std::vector<std::size_t> importer_;
};

}  // namespace nb
