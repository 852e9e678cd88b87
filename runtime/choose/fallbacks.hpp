// Deciding between the host's copy of a library and the one that is packed as a fallback.
#pragma once

#include <string>
#include <vector>

#include "base/log.hpp"
#include "format/manifest.hpp"

namespace nb {

/// Makes the variant say what will lie in its directory. Where the host's copy serves, importers
/// need it from the system. Where that is too old, ours goes by its private name. `search` is as
/// for SystemLibraries.
void decide_fallbacks(Variant& variant, const std::vector<std::string>& search, const Log& log);

}  // namespace nb
