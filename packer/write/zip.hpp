#pragma once

#include <vector>

#include "read/entry.hpp"
#include "read/paths.hpp"

namespace nb::pack {

enum class Method { stored, deflated };

/// Writes a ZIP with no times, owners or host paths in it. If `base` is given, the entries of that
/// ZIP come first, except those that `entries` replace.
void write_zip(const Path& file, const std::vector<Entry>& entries, Method method,
               const Path& base = {});

}  // namespace nb::pack
