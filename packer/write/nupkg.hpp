#pragma once

#include <vector>

#include "read/entry.hpp"
#include "recipe/package.hpp"

namespace nb::pack {

/// The entries that make a bundle's ZIP a NuGet package too. The bundle's own stay where they are.
std::vector<Entry> package_entries(const Package& package);

}  // namespace nb::pack
