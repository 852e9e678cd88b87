// The shell's patterns, which must mean the same on every build host. Windows has no such call.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "read/paths.hpp"

namespace nb::pack {

/// `*`, `?`, `[...]` and a backslash to quote. A wildcard matches '/' too.
bool matches_glob(std::string_view glob, std::string_view text);

/// The paths that `pattern` matches under `base`, whose own characters are not special. Sorted.
std::vector<Path> expand_glob(const Path& base, const std::string& pattern);

/// Puts the matches in place of each path that does not exist but has some, as a shell would have.
/// Windows' shells and build tools do not.
std::vector<Path> with_globs_expanded(const std::vector<Path>& paths);

}  // namespace nb::pack
