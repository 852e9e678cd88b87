#include "load/context.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "base/text.hpp"
#include "os/file.hpp"

namespace nb {

std::string plain_path(const std::string& path) {
  return path.starts_with('/') && contains(path, "/.")
             ? '/' + name_along("", path).value_or(path.substr(1))
             : path;
}

bool LoadContext::is_path_of(std::size_t file, const std::string& path) const {
  const std::vector<std::string>& others = variant.files[file].other_names;
  const std::string plain = plain_path(path);
  return plain == path_of(file) ||
         std::any_of(others.begin(), others.end(),
                     [&](const std::string& name) { return plain == os::join(directory, name); });
}

bool LoadContext::is_public(std::size_t file) const {
  return variant.files[file].kind == FileKind::plugin || variant.files[file].global ||
         std::count(variant.entries.begin(), variant.entries.end(), file) > 0;
}

bool LoadContext::any_runs_beside_other(const Closure& closure) const {
  return std::any_of(closure.files().begin(), closure.files().end(),
                     [&](std::size_t file) { return copies[file].runs_beside_other(); });
}

}  // namespace nb
