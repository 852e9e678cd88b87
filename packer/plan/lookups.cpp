#include "plan/lookups.hpp"

#include <algorithm>

#include "format/elf_names.hpp"

namespace nb::pack {

SymbolLookups::SymbolLookups(const Plan& plan) : plan_(plan) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    for (std::size_t i = 0; origin.binary != nullptr && i < origin.binary->elf->defined.size();
         ++i) {
      const ElfSymbol& symbol = origin.binary->elf->defined[i];
      if (!origin.edits.borrowed_symbols.contains(symbol.name)) {
        definers_.push_back({symbol.name, file, &symbol});
      }
    }
  }
  std::stable_sort(definers_.begin(), definers_.end());
  for (const Origin& origin : plan.origins) {
    lookups_.push_back(origin.binary == nullptr ? std::vector<SymbolLookup>()
                                                : gather(*origin.binary->elf));
  }
}

bool SymbolLookups::defines(const ElfFacts& facts, const ElfSymbol& symbol) const {
  return !matching(facts, symbol).empty();
}

std::vector<SymbolLookups::Definer> SymbolLookups::matching(const ElfFacts& facts,
                                                            const ElfSymbol& symbol) const {
  const auto [first, last] =
      std::equal_range(definers_.begin(), definers_.end(), Definer{symbol.name, 0, nullptr});
  std::vector<Definer> found(first, last);
  std::erase_if(found, [&](const Definer& definer) {
    return !versions_match(
        facts.version_of(symbol).name,
        plan_.origins[definer.file].binary->elf->version_of(*definer.symbol).name);
  });
  return found;
}

std::vector<SymbolLookup> SymbolLookups::gather(const ElfFacts& facts) const {
  std::map<std::vector<std::size_t>, SymbolLookup> gathered;
  const auto add = [&](const ElfSymbol& symbol, const std::vector<Definer>& definers) {
    std::vector<std::size_t> files(definers.size());
    std::transform(definers.begin(), definers.end(), files.begin(),
                   [](const Definer& definer) { return definer.file; });
    SymbolLookup& lookup = gathered[files];
    lookup.at_load += symbol.use == Use::at_load ? 1 : 0;
    lookup.only_standard = lookup.only_standard && belongs_to_the_standard_library(symbol.name);
  };
  for (const std::vector<ElfSymbol>* symbols : {&facts.defined, &facts.undefined}) {
    for (const ElfSymbol& symbol : *symbols) {
      std::vector<Definer> definers =
          symbol.use == Use::none ? std::vector<Definer>() : matching(facts, symbol);
      add(symbol, definers);
      // Whether a use with no version takes a superseded one is up to the loader, so both count.
      const auto is_superseded = [](const Definer& definer) { return definer.symbol->superseded; };
      if (facts.version_of(symbol).name.empty() && std::erase_if(definers, is_superseded) > 0) {
        add(symbol, definers);
      }
    }
  }
  gathered.erase(std::vector<std::size_t>());
  std::vector<SymbolLookup> lookups;
  for (auto& [files, lookup] : gathered) {
    lookup.definers = files;
    lookups.push_back(std::move(lookup));
  }
  return lookups;
}

}  // namespace nb::pack
