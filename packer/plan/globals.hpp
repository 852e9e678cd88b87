#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace nb::pack {

/// Marks what --global names. Such a library is loaded with the entries, unless it is a plug-in.
void mark_globals(Plan& plan);

/// A --global that fits no plan is an error.
void check_globals(const std::vector<Plan>& plans, Diagnostics& diagnostics);

}  // namespace nb::pack
