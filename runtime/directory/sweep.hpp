#pragma once

#include <string>
#include <vector>

#include "base/log.hpp"

namespace nb {

/// Removes this user's dead private directories under `roots`, but for those on shared file
/// systems. In crowded ones, all but the start of the search goes to one thread, for which the
/// process waits at exit. Never fails.
void sweep(const std::vector<std::string>& roots, const Log& log);

}  // namespace nb
