// Findings that change nothing in a plan.
#pragma once

#include "plan/plan.hpp"

namespace nb::pack {

/// Errors: names that collide or that the platform refuses, limits, requirements that can never be
/// met, and Mach-O imports that would not resolve in the directory.
void check_loadable(const Plan& plan, Diagnostics& diagnostics);

/// Mostly warnings: a layout that flattening breaks, a build prefix that is compiled in, and two
/// libraries that are imported by one name.
void check_layout(const Plan& plan, Diagnostics& diagnostics);

/// Two parts of that.
void check_flattening(const Plan& plan, Diagnostics& diagnostics);
void check_build_prefix(const Plan& plan, Diagnostics& diagnostics);

/// Warnings: what loads here, and may not on the user's machine.
void check_hazards(const Plan& plan, Diagnostics& diagnostics);

}  // namespace nb::pack
