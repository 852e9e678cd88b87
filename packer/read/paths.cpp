#include "read/paths.hpp"

#include <algorithm>
#include <set>

namespace nb::pack {
namespace {

namespace fs = std::filesystem;

struct Walk {
  std::vector<Path> folders;
  std::vector<Path> files;
};

void collect(const Path& folder, std::set<Path>& above, Walk& walk) {
  const Path real = fs::canonical(folder);
  if (!above.insert(real).second) {
    return;  // a link back to a folder that we are inside
  }
  walk.folders.push_back(folder);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_folder(entry)) {
      collect(entry, above, walk);
    } else {
      walk.files.push_back(entry);
    }
  }
  above.erase(real);
}

Walk walk_of(const Path& folder) {
  std::set<Path> above;
  Walk walk;
  collect(folder, above, walk);
  return walk;
}

}  // namespace

bool is_present(const Path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool is_folder(const Path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

Path real_place(const Path& path) { return fs::weakly_canonical(fs::absolute(path)); }

bool lies_in(const Path& real, const Path& place) {
  const Path rest = real.lexically_relative(place);
  return !rest.empty() && *rest.begin() != "..";
}

std::vector<Path> folders_from(const Path& folder) { return walk_of(folder).folders; }

std::vector<Path> files_below(const Path& folder) {
  std::vector<Path> files = walk_of(folder).files;
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace nb::pack
