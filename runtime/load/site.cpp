#include "load/site.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "base/text.hpp"

namespace nb {

std::string plain_path(const std::string& path) {
  return path.starts_with('/') && contains(path, "/.")
             ? '/' + name_along("", path).value_or(path.substr(1))
             : path;
}

bool lies_below(const std::string& directory, const std::string& path) {
  const std::string plain = plain_path(path);
  return plain.size() > directory.size() && plain.starts_with(directory) &&
         os::parent(plain.substr(0, directory.size() + 1)) == directory;
}

bool Site::holds(const std::string& path) const {
  if (placement.has_no_folder()) {
    return std::any_of(variant.files.begin(), variant.files.end(),
                       [&](const File& file) { return placement.path_of(file) == path; });
  }
  // An override can be any folder, with anything below it.
  return is_tree ? lies_below(directory, path) : os::parent(plain_path(path)) == directory;
}

}  // namespace nb
