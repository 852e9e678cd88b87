// The checks of a plan. Each reports errors or warnings, and changes nothing.
#pragma once

#include "plan/plan.hpp"

namespace nb::pack {

/// Reports errors for names that collide or that the platform forbids, for exceeded limits, and for
/// CPU requirements that no machine can meet.
void check_loadable(const Plan& plan, Diagnostics& diagnostics);

/// Reports a bundled library that lacks a symbol version which its importer needs. The plan must
/// have no data files and no private names yet.
void check_symbol_versions(const Plan& plan, Diagnostics& diagnostics);

/// Reports a --prefix that contains none of the files, a relative path that breaks when all
/// libraries go into one folder, and two different libraries that are imported by the same name.
void check_layout(const Plan& plan, Diagnostics& diagnostics);

/// Reports what may fail or be unsafe on the user's machine, although it loads on this one.
void check_hazards(const Plan& plan, Diagnostics& diagnostics);

/// Warns about a platform that lacks an entry which most other platforms have, or that has no JNI
/// library although another platform has one as an entry.
void check_platforms_agree(const std::vector<Plan>& plans, Diagnostics& diagnostics);

}  // namespace nb::pack
