// Writes finished bundles into an archive or a folder, for the build, merge and sign commands.
#pragma once

#include <optional>
#include <vector>

#include "recipe/package.hpp"
#include "write/outputs.hpp"
#include "write/packed.hpp"

namespace nb::pack {

/// Reserves the output for writing (see Outputs::claim). In a folder, only the subfolders of these
/// bundles are reserved, so the rest of it is left alone.
void claim_bundles(Outputs& outputs, const Path& output, const std::set<Location>& locations,
                   Access access);

/// Writes the bundles to the output's staging folder. `package` is set for a .nupkg.
void stage_bundles(Outputs& outputs, const Path& output, const std::vector<PackedBundle>& bundles,
                   const std::optional<Package>& package);

/// Appends to `signatures` those of `more` that it lacks. Returns false if it then has more than
/// most_signatures.
bool add_signatures(std::string& signatures, std::string_view more);

/// Claims an existing archive or folder, and stages these entries to be added or replaced in it. An
/// archive is rewritten whole. In a folder, only these files change.
void stage_signature_entries(Outputs& outputs, const Path& output,
                             const std::vector<Entry>& entries);

}  // namespace nb::pack
