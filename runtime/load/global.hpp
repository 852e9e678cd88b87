// Libraries that are loaded with global scope, as interpreters need for their modules.
#pragma once

#include <cstddef>
#include <vector>

#include "load/decide.hpp"
#include "load/linker.hpp"
#include "load/site.hpp"

namespace nb {

/// `roots`, after the global libraries that they need. Those are each loaded by themselves, so that
/// they are global before an importer's start-up code runs. Reports each one that has a different
/// namesake in the process.
std::vector<std::size_t> with_globals_first(const Site& site, const std::vector<std::size_t>& roots,
                                            const Choices& choices);

/// Puts a loaded library, and all that it imports, into the global scope.
Hold make_global(const Site& site, std::size_t file, const Choosing& choice);

}  // namespace nb
