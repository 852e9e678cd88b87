// docs/binding.md explains the shortcut, and what it does not keep.
#include "plan/groups.hpp"

#include <algorithm>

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

/// The system libraries that could be read, without libc and its parts, which are in the global
/// scope.
struct SystemSide {
  SystemSide(const Plan& plan, SystemSymbols& system) {
    for (const File& file : plan.variant.files) {
      for (const SystemNeed& need : file.system) {
        if (provider_of(need.name, plan.platform) != Provider::libc) {
          const SystemTree& tree = system.of(need.name);
          libraries.insert(tree.libraries.begin(), tree.libraries.end());
          complete = complete && tree.complete;
        }
      }
    }
    std::erase_if(libraries, [&](const auto& library) {
      return provider_of(library.first, plan.platform) == Provider::libc;
    });
  }

  std::map<std::string, const Binary*> libraries;
  bool complete = true;
};

class GroupPlanner {
 public:
  GroupPlanner(const Plan& plan, SystemSymbols& system)
      : plan_(plan),
        system_(plan, system),
        graph_(plan, system_.libraries),
        lookups_(plan, graph_, system.of("libc.so.6").defined) {}

  /// Whether loading one by one would bind something else than one dlopen of a root does.
  bool binds_differently() {
    for (const std::size_t root : roots_of(plan_.variant)) {
      const SearchScope group = graph_.group_of(root);
      const auto differs = [&](std::size_t library) { return !binds_alike(library, group, false); };
      if (std::any_of(group.files().begin(), group.files().end(), differs)) {
        return true;
      }
    }
    return false;
  }

  Shortcut shortcut_for(std::size_t root) {
    const SearchScope group = graph_.group_of(root);
    if (!system_.complete || !system_can_come_first(group)) {
      return {};
    }
    std::vector<std::size_t> members = group.files();
    std::erase_if(members, [&](std::size_t library) { return is_system(library); });
    std::sort(members.begin(), members.end());
    Shortcut shortcut;
    std::vector<bool> alone(plan_.size());
    std::vector<std::size_t> rest;
    for (const std::size_t file : members) {
      alone[file] = file != root && can_load_alone(file, members.size(), alone) &&
                    binds_alike(file, group, true);
      (alone[file] ? shortcut.alone : rest).push_back(file);
    }
    shortcut.order = quick_search_order(lookups_, rest, group);
    const std::size_t steps =
        search_steps(lookups_, rest, SearchScope(shortcut.order, graph_.size()));
    std::erase_if(shortcut.order, [&](std::size_t library) { return is_system(library); });
    return steps + steps_worth_saving > search_steps(lookups_, members, group) ? Shortcut{}
                                                                               : shortcut;
  }

 private:
  [[nodiscard]] bool is_system(std::size_t library) const { return library >= plan_.size(); }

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

  [[nodiscard]] bool can_load_alone(std::size_t file, std::size_t members,
                                    const std::vector<bool>& alone) const {
    const std::vector<Need>& needs = plan_.variant.files[file].needs;
    const auto is_preloaded = [&](const Need& need) {
      return alone[need.file] && plan_.origins[need.file].soname() == need.import;
    };
    const auto libraries = std::count_if(plan_.origins.begin(), plan_.origins.end(),
                                         [](const Origin& origin) { return origin.binary; });
    // Only a member of the group has the stub's run path, along which it finds other libraries.
    const bool may_open_others =
        plan_.origins[file].binary->calls_dlopen && members < static_cast<std::size_t>(libraries);
    return !may_open_others && std::all_of(needs.begin(), needs.end(), is_preloaded);
  }

  /// In a shortcut, the system's libraries are searched right after the root, and are loaded by
  /// whichever library first needs them.
  bool system_can_come_first(const SearchScope& group) {
    for (const std::size_t library : group.files()) {
      for (const SymbolLookup& lookup : lookups_.of(library)) {
        const std::optional<std::size_t> winner = group.first_of(lookup.definers);
        const bool beats_the_system = winner && !is_system(*winner) &&
                                      winner != group.files().front() &&
                                      is_system(lookup.definers.back());
        if (beats_the_system) {
          return false;
        }
      }
      if (is_system(library) && !binds_alike(library, group, false)) {
        return false;
      }
    }
    return true;
  }

  const Plan& plan_;
  const SystemSide system_;
  const ImportGraph graph_;
  const SymbolLookups lookups_;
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
