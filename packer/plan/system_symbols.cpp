#include "plan/system_symbols.hpp"

#include <algorithm>

namespace nb::pack {

const SystemTree& SystemSymbols::of(const std::string& library) {
  const auto [entry, is_new] = known_.try_emplace(library);
  SystemTree& tree = entry->second;
  std::vector<std::string> names(is_new ? 1 : 0, library);
  for (std::size_t next = 0; next < names.size(); ++next) {
    Lookup lookup;
    search_.look_in(plan_.contents.library_path, names[next], lookup);
    search_.look_in(search_.system_folders(), names[next], lookup);
    if (!lookup.found) {
      tree.complete = false;
      continue;
    }
    const Binary& binary = *lookup.found->binary;
    tree.libraries.emplace(names[next], &binary);
    for (const ElfSymbol& symbol : binary.elf->defined) {
      tree.defined.insert(symbol.name);
    }
    for (const Import& import : binary.imports) {
      if (std::find(names.begin(), names.end(), import.name) == names.end() &&
          !plan_.variant.library_named(import.name)) {
        names.push_back(import.name);
      }
    }
  }
  return tree;
}

}  // namespace nb::pack
