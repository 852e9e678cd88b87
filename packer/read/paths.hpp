// Looking around the build machine's folders.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace nb::pack {

using Path = std::filesystem::path;

/// True for a broken link too.
bool is_present(const Path& path);

/// Follows links.
bool is_folder(const Path& path);

/// The real path that `path` has, or will have once it is written.
Path real_place(const Path& path);

/// Whether one real path is the other, or below it. It does not look at the disk.
bool lies_in(const Path& real, const Path& place);

/// A folder and every folder below it, as files_below finds them.
std::vector<Path> folders_from(const Path& folder);

/// Every file below a folder, sorted. Links to folders are followed, but not in circles.
std::vector<Path> files_below(const Path& folder);

/// The paths that `pattern` matches under `base`, whose own characters are not special.
std::vector<Path> expand_glob(const Path& base, const std::string& pattern);

}  // namespace nb::pack
