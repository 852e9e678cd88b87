#include "symbols/lookups.hpp"

#include <algorithm>
#include <unordered_map>

#include "format/elf_names.hpp"

namespace nb::pack {
namespace {

bool is_inline_code(const ElfSymbol& symbol, const Binary& binary) {
  // "_ZT" marks type information and vtables. Duplicates are harmless with libstdc++, which
  // compares types by name, but not with libc++, which compares addresses.
  const auto is_libcxx = [](const Import& import) { return import.name.starts_with("libc++"); };
  const bool is_type =
      symbol.name.starts_with("_ZT") && std::ranges::none_of(binary.imports, is_libcxx);
  return belongs_to_the_standard_library(symbol.name) ||
         (symbol.weak && symbol.name.starts_with("_Z") && (symbol.function || is_type));
}

struct DefinedSymbol {
  std::size_t library;
  std::string_view version;
  bool non_default;
  bool is_inline;
};

/// Maps a symbol's name to its definitions, in the order of their libraries.
using Definitions = std::unordered_map<std::string_view, std::vector<DefinedSymbol>>;

/// Returns the definitions that the libraries will have after their edits.
Definitions definitions_in(const Plan& plan, const ImportGraph& graph) {
  const Edits none;
  Definitions definitions;
  for (std::size_t library = 0; library < graph.size(); ++library) {
    const Binary* binary = graph.binary(library);
    if (binary == nullptr) {
      continue;
    }
    const Edits& edits = library < plan.size() ? plan.origins[library].edits : none;
    for (const ElfSymbol& symbol : binary->elf->defined) {
      if (!edits.borrowed_symbols.contains(symbol.name)) {
        const bool has_version = !edits.unversioned_symbols.contains(symbol.name);
        const std::string_view version =
            has_version ? binary->elf->version_of(symbol).name : std::string_view();
        definitions[symbol.name].push_back(
            {library, version, symbol.non_default, is_inline_code(symbol, *binary)});
      }
    }
  }
  return definitions;
}

/// Merges the lookups of single symbols that have the same defining libraries.
class LookupSummary {
 public:
  void add(const std::vector<DefinedSymbol>& definitions, Use use) {
    std::vector<std::size_t> libraries(definitions.size());
    std::ranges::transform(definitions, libraries.begin(), &DefinedSymbol::library);
    libraries.erase(std::unique(libraries.begin(), libraries.end()), libraries.end());
    SymbolLookup& lookup =
        by_definers_.try_emplace(libraries, SymbolLookup{libraries}).first->second;
    lookup.at_load += use == Use::at_load ? 1 : 0;
    lookup.only_inline =
        lookup.only_inline && std::ranges::all_of(definitions, &DefinedSymbol::is_inline);
  }

  [[nodiscard]] std::vector<SymbolLookup> with_at_least(std::size_t definer_count) const {
    std::vector<SymbolLookup> lookups;
    for (const auto& [definers, lookup] : by_definers_) {
      if (definers.size() >= definer_count) {
        lookups.push_back(lookup);
      }
    }
    return lookups;
  }

 private:
  std::map<std::vector<std::size_t>, SymbolLookup> by_definers_;
};

std::vector<SymbolLookup> lookups_of(const Plan& plan, std::size_t library, const ElfFacts& facts,
                                     const Definitions& definitions) {
  LookupSummary summary;
  const auto add = [&](const ElfSymbol& symbol) {
    const auto found = definitions.find(symbol.name);
    if (symbol.use == Use::none || found == definitions.end()) {
      return;
    }
    const std::string& wanted = facts.version_of(symbol).name;
    std::vector<DefinedSymbol> matches = found->second;
    std::erase_if(matches, [&](const auto& each) { return !versions_match(wanted, each.version); });
    summary.add(matches, symbol.use);
    // Loaders differ on whether an unversioned reference may bind to a non-default version, so both
    // outcomes count.
    if (wanted.empty() && std::erase_if(matches, std::mem_fn(&DefinedSymbol::non_default)) > 0) {
      summary.add(matches, symbol.use);
    }
    // The user's copy of a system library may lack the symbol, so that outcome counts too.
    const auto is_system = [&](const DefinedSymbol& each) { return each.library >= plan.size(); };
    if (library < plan.size() && std::erase_if(matches, is_system) > 0) {
      summary.add(matches, symbol.use);
    }
  };
  std::ranges::for_each(facts.defined, add);
  std::ranges::for_each(facts.undefined, add);
  return summary.with_at_least(1);
}

}  // namespace

SymbolLookups summarize_lookups(const Plan& plan, const ImportGraph& graph) {
  const Definitions definitions = definitions_in(plan, graph);
  SymbolLookups lookups;
  for (std::size_t library = 0; library < graph.size(); ++library) {
    const Binary* binary = graph.binary(library);
    lookups.by_library.push_back(binary == nullptr
                                     ? std::vector<SymbolLookup>()
                                     : lookups_of(plan, library, *binary->elf, definitions));
  }
  LookupSummary shared;
  for (const auto& [name, places] : definitions) {
    if (places.size() > 1) {
      shared.add(places, Use::none);
    }
  }
  lookups.shared_definitions = shared.with_at_least(2);
  return lookups;
}

}  // namespace nb::pack
