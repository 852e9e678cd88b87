// Shell-style glob patterns, for the flags and for nbpack.toml. We implement them ourselves because
// they must mean the same on every build host, and Windows has no fnmatch.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/paths.hpp"

namespace nb::pack {

/// Supports `*`, `?`, `[...]` and a backslash to escape. A wildcard also matches '/'.
bool matches_glob(std::string_view glob, std::string_view text);

/// Escapes `*`, `?`, `[`, backslashes and commas, for matching and for `globs_in`.
std::string literal_glob(std::string_view text);

/// Splits a comma-separated list of globs. A comma inside brackets belongs to its glob.
std::vector<std::string> globs_in(std::string_view list);

/// Returns the sorted paths that `pattern` matches under `base`. Wildcards in `base` are literal.
/// `searched` receives each folder in which a new file could become a match, for the depfile.
std::vector<Path> expand_glob(const Path& base, const std::string& pattern,
                              std::vector<Path>* searched = nullptr);

/// Expands the globs among `paths` as a Unix shell would, because Windows' shells and build tools
/// pass them on unexpanded. A path that exists, or that matches nothing, is kept as it is.
std::vector<Path> with_globs_expanded(const std::vector<Path>& paths,
                                      std::vector<Path>* searched = nullptr);

}  // namespace nb::pack
