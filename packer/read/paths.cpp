#include "read/paths.hpp"

#include <glob.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace nb::pack {
namespace {

namespace fs = std::filesystem;

void collect_files(const Path& folder, std::set<Path>& above, std::vector<Path>& files) {
  const Path real = fs::canonical(folder);
  if (!above.insert(real).second) {
    return;  // a link back to a folder that we are inside
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_folder(entry)) {
      collect_files(entry, above, files);
    } else {
      files.push_back(entry);
    }
  }
  above.erase(real);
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

std::vector<Path> files_below(const Path& folder) {
  std::set<Path> above;
  std::vector<Path> files;
  collect_files(folder, above, files);
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<Path> expand_glob(const Path& base, const std::string& pattern) {
  std::string escaped;
  for (const char c : base.native()) {
    escaped.append(contains("*?[\\", {&c, 1}) ? "\\" : "").push_back(c);
  }
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only tilde expansion is unsafe
  ::glob((Path(escaped) / pattern).c_str(), 0, nullptr, &found);
  std::vector<Path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

}  // namespace nb::pack
