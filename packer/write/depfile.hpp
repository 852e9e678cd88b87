#pragma once

#include <set>

#include "read/paths.hpp"

namespace nb::pack {

/// Writes a Makefile rule that has `output` depend on `inputs`, for Make and Ninja.
void write_depfile(const Path& file, const Path& output, const std::set<Path>& inputs);

}  // namespace nb::pack
