// Summarises the symbol lookups of an ELF plan: for each library, which others could satisfy them.
#pragma once

#include <cstddef>
#include <vector>

#include "plan/plan.hpp"
#include "symbols/scopes.hpp"

namespace nb::pack {

/// Stands for all of one library's symbol lookups that have the same set of defining libraries.
struct SymbolLookup {
  std::vector<std::size_t> definers;
  /// The number of symbols that are looked up at load time, and not lazily.
  std::size_t at_load = 0;
  /// True if all the symbols are C++ inline code, type information or part of the standard library,
  /// so that any definition is as good as another.
  bool only_inline = true;
};

struct SymbolLookups {
  std::vector<std::vector<SymbolLookup>> by_library;
  /// The symbols that several libraries define, whether or not any library uses them.
  std::vector<SymbolLookup> shared_definitions;
};

SymbolLookups summarize_lookups(const Plan& plan, const ImportGraph& graph);

}  // namespace nb::pack
