// --on-demand: files that are unpacked only when a load or a find asks for them.
#pragma once

#include <vector>

#include "plan/plan.hpp"
#include "report/diagnostics.hpp"

namespace nb::pack {

/// Makes a plug-in of each entry that a glob names.
void hold_back_entries(Plan& plan);

/// Marks the files that a glob names, and the libraries that only those need.
void mark_on_demand(Plan& plan, Diagnostics& diagnostics);

/// Reports a glob that names nothing on any platform.
void check_on_demand(const std::vector<Plan>& plans, Diagnostics& diagnostics);

}  // namespace nb::pack
