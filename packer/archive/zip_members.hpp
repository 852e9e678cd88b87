// Reads ZIP files for the code that rewrites or replaces them. member.hpp reads them as inputs.
#pragma once

#include <functional>

#include "archive/entry.hpp"
#include "util/paths.hpp"

namespace nb::pack {

/// Whether the file ends with a readable ZIP central directory, whatever it starts with.
bool has_zip_directory(const Path& file);

/// Visits every entry of a ZIP that is to be rewritten, so the names in a NuGet package stay
/// escaped. `Entry::write` is only valid during the call. Throws at a symlink.
void for_each_zip_entry(const Path& file, const std::function<void(const Entry&)>& visit);

}  // namespace nb::pack
