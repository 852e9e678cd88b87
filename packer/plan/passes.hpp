// The passes that decide how the runtime treats each file of a filled plan. commands/build.cpp
// gives their order.
#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace nb::pack {

/// Marks the fallbacks. A fallback stops being an entry, even if the user named it as an input.
void mark_fallbacks(Plan& plan);

/// Records the symbols and versions that each importer needs from the host's copy of a fallback. It
/// must run after every pass that adds dependencies.
void record_fallback_requirements(Plan& plan);

/// Removes the build machine's folders from the run paths of each ELF file that cannot need them.
/// This pass must follow the other run path repairs. check_hazards warns about those that remain.
void drop_build_run_paths(Plan& plan);

/// Marks the libraries that --global names. All but plug-ins are loaded along with the entries.
void mark_globals(Plan& plan);

/// Turns each entry that --on-demand names into a plug-in, since entries are loaded at once.
void defer_on_demand_entries(Plan& plan);

/// Marks the files that --on-demand names, and the dependencies that only those files need.
void mark_on_demand(Plan& plan, Diagnostics& diagnostics);

/// Reports an error for a glob of --global or --on-demand that matches nothing in any plan.
void check_globs_match(const std::vector<Plan>& plans, Diagnostics& diagnostics);

/// Adds each alias to the plans that have its library. An alias that fits no plan is an error.
void add_aliases(std::vector<Plan>& plans, Diagnostics& diagnostics);

}  // namespace nb::pack
