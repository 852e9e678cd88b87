// docs/binding.md explains the shortcut, and what it does not keep.
#include "plan/groups.hpp"

#include <algorithm>

#include "format/elf_names.hpp"
#include "format/platform.hpp"
#include "plan/lookups.hpp"
#include "plan/policy.hpp"
#include "plan/scopes.hpp"
#include "plan/search_order.hpp"

namespace nb::pack {
namespace {

/// A shortcut changes the order of start-up code, so it must save this many steps of the loader
/// from one library to the next: about 2 ms.
constexpr std::size_t steps_worth_saving = 250'000;

class GroupPlanner {
 public:
  GroupPlanner(const Plan& plan, SystemSymbols& system)
      : plan_(plan), system_(system), graph_(plan), lookups_(plan) {
    for (const File& file : plan.variant.files) {
      for (const SystemNeed& need : file.system) {
        // libc and its parts are in the global scope, where no order of ours matters.
        if (provider_of(need.name, plan.platform) != Provider::libc) {
          system_names_.insert(need.name);
        }
      }
    }
  }

  /// Whether loading one by one would bind something else than one dlopen of a root does.
  bool binds_differently() {
    for (const std::size_t root : roots_of(plan_.variant)) {
      const SearchScope group = graph_.group_of(root);
      const auto differs = [&](std::size_t file) { return !binds_alike(file, group, false); };
      if (std::any_of(group.files().begin(), group.files().end(), differs)) {
        return true;
      }
    }
    return std::any_of(system_names_.begin(), system_names_.end(), [&](const std::string& name) {
      return provider_of(name, plan_.platform) == Provider::nobody && meets_the_bundle(name);
    });
  }

  Shortcut shortcut_for(std::size_t root) {
    const SearchScope group = graph_.group_of(root);
    std::vector<std::size_t> members = group.files();
    std::sort(members.begin(), members.end());
    Shortcut shortcut;
    std::vector<bool> alone(plan_.size());
    std::vector<std::size_t> rest;
    for (const std::size_t file : members) {
      alone[file] = file != root && can_load_alone(file, group, alone);
      (alone[file] ? shortcut.alone : rest).push_back(file);
    }
    shortcut.order = quick_search_order(lookups_, rest, group);
    const std::size_t steps =
        search_steps(lookups_, rest, SearchScope(shortcut.order, plan_.size()));
    const auto is_in_the_way = [&](const std::string& name) {
      return !system_.of(name).complete || meets_the_bundle(name);
    };
    if (steps + steps_worth_saving > search_steps(lookups_, members, group) ||
        std::any_of(system_names_.begin(), system_names_.end(), is_in_the_way)) {
      return {};
    }
    return shortcut;
  }

 private:
  bool binds_alike(std::size_t file, const SearchScope& group, bool even_standard) {
    auto own = own_scopes_.find(file);
    if (own == own_scopes_.end()) {
      own = own_scopes_.emplace(file, graph_.scope_of(file)).first;
    }
    const std::vector<SymbolLookup>& lookups = lookups_.of(file);
    return std::all_of(lookups.begin(), lookups.end(), [&](const SymbolLookup& lookup) {
      return (lookup.only_standard && !even_standard) ||
             own->second.first_of(lookup.definers) == group.first_of(lookup.definers);
    });
  }

  bool can_load_alone(std::size_t file, const SearchScope& group, const std::vector<bool>& alone) {
    const File& library = plan_.variant.files[file];
    const auto is_preloaded = [&](const Need& need) {
      return alone[need.file] && plan_.origins[need.file].soname() == need.import;
    };
    const auto libraries = std::count_if(plan_.origins.begin(), plan_.origins.end(),
                                         [](const Origin& origin) { return origin.binary; });
    // Only a member of the group has the stub's run path, along which it finds other libraries.
    const bool may_open_others = plan_.origins[file].binary->elf->calls_dlopen &&
                                 group.files().size() < static_cast<std::size_t>(libraries);
    return !may_open_others &&
           std::all_of(library.needs.begin(), library.needs.end(), is_preloaded) &&
           !leans_on_the_system(file) && binds_alike(file, group, true);
  }

  /// Whether it may take a symbol from a system library that only others import.
  bool leans_on_the_system(std::size_t file) {
    const Binary& binary = *plan_.origins[file].binary;
    const auto is_imported = [&](const std::string& name) {
      return std::any_of(binary.imports.begin(), binary.imports.end(),
                         [&](const Import& import) { return import.name == name; });
    };
    const std::vector<SystemNeed>& needs = plan_.variant.files[file].system;
    if (!std::all_of(needs.begin(), needs.end(),
                     [&](const SystemNeed& need) { return is_imported(need.name); })) {
      return true;
    }
    for (const std::string& name : system_names_) {
      const auto is_there = [&](const ElfSymbol& symbol) {
        return symbol.weak && binary.elf->version_of(symbol).name.empty() &&
               system_.of(name).defined.contains(symbol.name) &&
               !system_.of("libc.so.6").defined.contains(symbol.name);
      };
      if (!is_imported(name) &&
          std::any_of(binary.elf->undefined.begin(), binary.elf->undefined.end(), is_there)) {
        return true;
      }
    }
    return false;
  }

  /// Whether a system library defines or uses a symbol that the bundle defines.
  bool meets_the_bundle(const std::string& name) {
    for (const Binary* library : system_.of(name).libraries) {
      const auto is_ours = [&](const ElfSymbol& symbol) {
        return !belongs_to_the_standard_library(symbol.name) &&
               lookups_.defines(*library->elf, symbol) &&
               !system_.of("libc.so.6").defined.contains(symbol.name);
      };
      const ElfFacts& facts = *library->elf;
      if (provider_of(library->own_name, plan_.platform) != Provider::libc &&
          (std::any_of(facts.defined.begin(), facts.defined.end(), is_ours) ||
           std::any_of(facts.undefined.begin(), facts.undefined.end(), is_ours))) {
        return true;
      }
    }
    return false;
  }

  const Plan& plan_;
  SystemSymbols& system_;
  const ImportGraph graph_;
  const SymbolLookups lookups_;
  std::set<std::string> system_names_;
  std::map<std::size_t, SearchScope> own_scopes_;
};

}  // namespace

void plan_groups(Plan& plan, SystemSymbols& system) {
  GroupPlanner planner(plan, system);
  Variant& variant = plan.variant;
  variant.needs_groups = variant.needs_groups || planner.binds_differently();
  if (!is_musl(plan.platform)) {  // there a library that is loaded alone satisfies no import
    for (const std::size_t entry : variant.entries) {
      variant.files[entry].shortcut = planner.shortcut_for(entry);
    }
  }
}

}  // namespace nb::pack
