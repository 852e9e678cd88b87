#include "symbols/groups.hpp"

#include <algorithm>

#include "format/platform.hpp"
#include "search/policy.hpp"

namespace nb::pack {
namespace {

/// Returns the system libraries whose symbols are known. It leaves out the parts of libc, which are
/// in the global scope anyway.
std::map<std::string, const Binary*> system_libraries_of(const Plan& plan, SystemSymbols& system) {
  std::map<std::string, const Binary*> libraries;
  for (const File& file : plan.variant.files) {
    for (const SystemNeed& need : file.system) {
      const SystemTree& tree = system.of(need.name);
      libraries.insert(tree.libraries.begin(), tree.libraries.end());
    }
  }
  std::erase_if(libraries, [&](const auto& library) {
    return provider_of(library.first, plan.platform) == Provider::libc;
  });
  return libraries;
}

/// Marks each file that has a symbol that binds to one library in this group, and to another when
/// the file is loaded alone. `alone` caches the files' own groups.
void mark_overridden(Plan& plan, const ImportGraph& graph, const SymbolLookups& lookups,
                     const SearchScope& group, std::vector<std::optional<SearchScope>>& alone) {
  for (const std::size_t file : group.files()) {
    const auto binds_elsewhere = [&](const SymbolLookup& lookup) {
      const std::size_t winner = group.first_of(lookup.definers).value_or(plan.size());
      // This common case needs no group for the file alone, which is slow to compute in a chain.
      const bool is_plain =
          lookup.definers.size() == 1 &&
          (winner == file || std::ranges::count(graph.imports_of(file), winner) > 0);
      if (lookup.only_inline || winner >= plan.size() || is_plain) {
        return false;
      }
      if (!alone[file]) {
        alone[file] = graph.group_of(file);
      }
      return winner != alone[file]->first_of(lookup.definers);
    };
    if (file < plan.size() && std::ranges::any_of(lookups.by_library[file], binds_elsewhere)) {
      plan.variant.files[file].overridden = true;
    }
  }
}

}  // namespace

void plan_groups(Plan& plan, SystemSymbols& system) {
  const ImportGraph graph(plan, system_libraries_of(plan, system));
  const SymbolLookups lookups = summarize_lookups(plan, graph);
  std::vector<std::optional<SearchScope>> alone(plan.size());
  for (const std::size_t root : roots_of(plan.variant)) {
    if (!plan.is_program(root)) {
      mark_overridden(plan, graph, lookups, graph.group_of(root), alone);
    }
  }
  if (is_musl(plan.platform)) {
    return;
  }
  for (const std::size_t entry : plan.variant.entries) {
    std::vector<std::size_t> bundled = graph.group_of(entry).files();
    std::erase_if(bundled, [&](std::size_t library) { return library >= plan.size(); });
    plan.variant.files[entry].search_order =
        quick_search_order(plan, lookups, SearchScope(graph.size(), bundled));
  }
}

}  // namespace nb::pack
