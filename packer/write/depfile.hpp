// Telling Make and Ninja when to pack again.
#pragma once

#include <vector>

#include "plan/archives.hpp"
#include "plan/plan.hpp"
#include "recipe/recipe.hpp"

namespace nb::pack {

/// Writes the recipe's depfile: a rule that has the output depend on `config`, which may be empty,
/// and on all that the plans read. An archive stands for the files in it.
void write_depfile(const Recipe& recipe, const std::vector<Plan>& plans, const Path& config,
                   const OpenArchives& archives);

/// Makes the finished output newer than the folder that it was staged in, which may be an input.
void touch_output(const Recipe& recipe);

}  // namespace nb::pack
