// Implements --depfile: a Make rule that tells a build tool when to pack again.
#pragma once

#include <set>
#include <vector>

#include "inputs/archive_inputs.hpp"
#include "plan/plan.hpp"
#include "recipe/recipe.hpp"

namespace nb::pack {

/// Returns the paths for the depfile, including `config` if that is not empty. An archive is listed
/// instead of the files in it. The folders of the inputs, the data and -L are listed too, so that a
/// new file in one is noticed, and so is the symlink at which a file was found.
std::set<Path> paths_read(const Recipe& recipe, const std::vector<Plan>& plans, const Path& config,
                          const OpenArchives& archives);

/// Returns a Make rule whose target is the recipe's output, and whose prerequisites are `inputs`.
std::string depfile_text(const Recipe& recipe, const std::set<Path>& inputs);

/// Makes the finished output newer than the folder that it was staged in, since that folder may be
/// an input.
void touch_output(const Recipe& recipe);

}  // namespace nb::pack
