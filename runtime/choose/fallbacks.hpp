// Decides, before a variant is unpacked, whether to use the host's copy or ours of each fallback,
// such as libstdc++ or libGL.
#pragma once

#include <string>
#include <vector>

#include "base/log.hpp"
#include "format/manifest.hpp"

namespace nb {

/// Rewrites `variant` for this host. If the host's copy of a fallback is usable, ours is not
/// unpacked, and its importers need it from the system. If the host's copy is too old, ours is
/// renamed to its private name, if it has one. `search` lists more folders for the host's copies.
void decide_fallbacks(Variant& variant, const std::vector<std::string>& search, const Log& log);

}  // namespace nb
