#include "format/manifest.hpp"

namespace nb {

std::uint64_t Content::packed_size() const {
  std::uint64_t total = 0;
  for (const Frame& frame : frames) {
    total += frame.packed_size;
  }
  return total;
}

std::vector<std::string> File::all_names() const {
  std::vector<std::string> names{name};
  names.insert(names.end(), other_names.begin(), other_names.end());
  return names;
}

std::uint64_t Variant::size() const {
  std::uint64_t total = 0;
  for (const File& file : files) {
    total += file.content.size;
  }
  return total;
}

}  // namespace nb
