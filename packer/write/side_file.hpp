// The text files that nbpack writes besides its output: a depfile and an SBOM.
#pragma once

#include <set>
#include <string>

#include "read/paths.hpp"

namespace nb::pack {

/// A forgotten value, as in `--depfile liba.so libb.so`, must not cost the user a file. Throws
/// UsageError if `file` is binary, or is one of `others`.
void require_free(const std::string& flag, const Path& file, const std::set<Path>& others);

void write_side_file(const Path& file, const std::string& text);

}  // namespace nb::pack
