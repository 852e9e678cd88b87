#pragma once

#include <vector>

#include "recipe/package.hpp"
#include "write/packed.hpp"

namespace nb::pack {

/// The entries that make a bundle's ZIP a NuGet package too. The bundle's own stay where they are.
std::vector<Entry> package_entries(const Package& package, const std::vector<Packed>& bundles);

}  // namespace nb::pack
