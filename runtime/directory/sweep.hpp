#pragma once

#include <string>

#include "base/log.hpp"

namespace nb {

/// Removes this user's dead private directories under `root`. In a crowded root, all but the start
/// of the search goes to a thread, for which the process waits at exit. Never fails.
void sweep(const std::string& root, const Log& log);

}  // namespace nb
