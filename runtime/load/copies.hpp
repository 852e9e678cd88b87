// Decides which copy of a library runs when the process already has one under the name by which it
// is imported. An equal library is shared if it would behave as ours does. A different one is a
// clash, unless it can stand in for a fallback, or Windows can run ours beside it. Private names
// make all this rare, since only the same library in another bundle has the same private name.
#pragma once

#include "load/context.hpp"

namespace nb {

/// Returns the imports of bundled files that the OS will resolve by name when `root` is loaded. If
/// a library with such a name is already loaded, the OS will use it instead of our file.
std::vector<Need> imports_resolved_by_name(const LoadContext& context, std::size_t root);

/// Looks for a loaded library under the name of each of `imports`, and records in the context
/// whether it is shared. Throws NB_CLASH if ours can neither give way to one nor run beside it.
void choose_copies(LoadContext& context, const Closure& closure, const std::vector<Need>& imports,
                   bool for_jvm);

/// Throws NB_CLASH if `loaded`, which the OS gave us for a bundled file, is a different library.
void check_not_redirected(const LoadContext& context, std::size_t file, const os::Library& loaded);

/// Formats the paths of a loaded library and of the bundled file as two lines of an error message.
std::string both_paths(const LoadContext& context, std::size_t file, const std::string& loaded);

}  // namespace nb
