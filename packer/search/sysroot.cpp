#include "search/sysroot.hpp"

#include <deque>

#include "util/glob.hpp"

namespace nb::pack {

Path Sysroot::resolved(const Path& path) const {
  const Path way = below_root(path);
  if (way.empty()) {
    return path;
  }
  constexpr int max_links = 40;  // Linux follows no more symlinks than this.
  std::deque<Path> rest(way.begin(), way.end());
  Path place;
  for (int links = 0; !rest.empty();) {
    const Path part = rest.front();
    rest.pop_front();
    std::error_code no_link;
    if (part == "..") {
      place = place.parent_path();
    } else if (part.empty() || part == ".") {
      continue;
    } else if (const Path target = std::filesystem::read_symlink(folder_ / place / part, no_link);
               no_link) {
      place /= part;
    } else if (++links > max_links) {
      throw std::filesystem::filesystem_error(
          "", path, std::make_error_code(std::errc::too_many_symbolic_link_levels));
    } else {
      const Path parts = target.relative_path();
      rest.insert(rest.begin(), parts.begin(), parts.end());
      place = target.has_root_directory() ? Path() : place;
    }
  }
  return place.empty() ? folder_ : folder_ / place;
}

std::vector<Path> Sysroot::expand(const Path& pattern) const {
  std::vector<Path> paths =
      expand_glob(resolved(pattern.parent_path()), text_of(pattern.filename()));
  for (Path& path : paths) {
    path = resolved(path);
  }
  return paths;
}

Path Sysroot::below_root(const Path& path) const {
  if (!exists() || path.empty()) {
    return {};
  }
  const Path full = std::filesystem::absolute(path);
  for (const Path& root :
       {normalized(std::filesystem::absolute(folder_)), canonical_path(folder_)}) {
    // Split the path at the root. `below` becomes "." once `above` has reached the root.
    Path above;
    Path below;
    for (const Path& part : full) {
      (below.empty() ? above : below) /= part;
      below = below.empty() && normalized(above) == root ? "." : below;
    }
    // A path that the user wrote as "sysroot/../app" is outside.
    if (!below.empty() && !text_of(below).starts_with("./..")) {
      return below;
    }
  }
  return {};
}

}  // namespace nb::pack
