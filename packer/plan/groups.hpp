#pragma once

#include "plan/plan.hpp"
#include "plan/system_symbols.hpp"

namespace nb::pack {

/// Works out whether an ELF plan's symbols bind rightly only in groups, and gives its large entries
/// a shortcut. The plan must be in its final order, with every edit decided.
void plan_groups(Plan& plan, SystemSymbols& system);

}  // namespace nb::pack
