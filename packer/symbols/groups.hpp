// On Linux, the runtime loads an entry or a plug-in, and all that it needs, with one dlopen. These
// libraries form a "group" with one lookup scope. This pass predicts how a group's symbols bind.
#pragma once

#include "plan/plan.hpp"
#include "symbols/lookups.hpp"
#include "symbols/system_symbols.hpp"

namespace nb::pack {

/// Marks as `overridden` each library with a symbol that binds differently in a group than when the
/// library is loaded alone. With glibc, it also gives large entries a quicker search order. The
/// plan must be in its final order, with every repair decided.
void plan_groups(Plan& plan, SystemSymbols& system);

/// Returns an order of `scope` in which the loader finds symbols sooner, or nothing if that would
/// gain too little. Both the loader and dlsym still find every symbol in the same library.
std::vector<std::size_t> quick_search_order(const Plan& plan, const SymbolLookups& lookups,
                                            const SearchScope& scope);

}  // namespace nb::pack
