#pragma once

#include <vector>

#include "report/diagnostics.hpp"
#include "write/packed.hpp"

namespace nb::pack {

/// Warns of a platform on which the Java and .NET shims cannot start, and of an output that its
/// registry would refuse for its size. A .nbundle may be for C or C++, and gets neither warning.
void check_fit_to_publish(const Path& output, const std::vector<Packed>& bundles,
                          Diagnostics& diagnostics);

}  // namespace nb::pack
