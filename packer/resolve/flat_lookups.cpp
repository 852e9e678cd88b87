// A Mach-O library that was linked with -undefined dynamic_lookup or -flat_namespace can use
// symbols of libraries that it does not import. dyld looks them up in all the libraries loaded so
// far. The runtime loads one library at a time, so the manifest must name the provider.
#include <algorithm>
#include <optional>
#include <unordered_map>

#include "base/names.hpp"
#include "format/closure.hpp"
#include "plan/order.hpp"
#include "resolve/resolve.hpp"

namespace nb::pack {
namespace {

class FlatLookupLinker {
 public:
  explicit FlatLookupLinker(Plan& plan)
      : plan_(plan), as_linked_(plan.variant), roots_(roots_of(plan.variant)) {
    for (const Origin& origin : plan.origins) {
      for (const auto& lookup : origin.binary->macho.flat_lookups) {
        definers_[lookup.first];
      }
    }
    for (std::size_t file = 0; file < plan.size(); ++file) {
      for (const std::string& symbol : plan.origins[file].binary->macho.exported) {
        if (const auto wanted = definers_.find(symbol); wanted != definers_.end()) {
          wanted->second.push_back(file);
        }
      }
    }
  }

  void link(std::size_t file) {
    std::set<std::size_t> providers;
    for (const auto& [symbol, is_weak] : plan_.origins[file].binary->macho.flat_lookups) {
      if (const auto provider = provider_for(file, definers_.at(symbol), is_weak)) {
        providers.insert(*provider);
      }
    }
    for (const std::size_t provider : providers) {
      add_need(file, provider);
    }
  }

  /// The libraries of a cycle, such as a dependency that calls back into its importer, cannot be
  /// loaded one at a time. So the runtime first loads the nearest library that imports them all,
  /// and dyld binds them together.
  void load_together(const std::vector<std::size_t>& cycle) {
    const auto has_new_needs = [&](std::size_t file) {
      return plan_.variant.files[file].needs.size() > as_linked_.files[file].needs.size();
    };
    if (cycle.size() == 1 || std::ranges::none_of(cycle, has_new_needs)) {
      return;
    }
    std::set<std::pair<std::size_t, std::size_t>> tops;  // (number of files that it loads, file)
    for (std::size_t top = 0; top < plan_.size(); ++top) {
      if (std::ranges::all_of(cycle, [&](std::size_t file) {
            return loaded_by(top).contains(file) && may_need(file, top);
          })) {
        tops.emplace(loaded_by(top).files().size(), top);
      }
    }
    if (tops.empty()) {
      return;
    }
    const auto [count, top] = *tops.begin();
    plan_.origins[top].priority_in_cycle = count;
    if (std::count(cycle.begin(), cycle.end(), top) == 0) {
      add_need(cycle.front(), top);
    }
  }

 private:
  /// Returns the files that a plain dlopen of `file` loads.
  const Closure& loaded_by(std::size_t file) {
    return closures_.try_emplace(file, as_linked_, std::vector{file}).first->second;
  }

  /// Returns whether `file` may depend on `provider`. A program cannot be loaded as a library. A
  /// plug-in loads only on request, so it can serve only libraries that nothing else loads.
  bool may_need(std::size_t file, std::size_t provider) {
    const auto is_sole_loader = [&](std::size_t root) {
      return (root == provider) == loaded_by(root).contains(file);
    };
    return !plan_.is_program(provider) &&
           (!plan_.is_plugin(provider) || std::ranges::all_of(roots_, is_sole_loader));
  }

  /// Chooses the library that `file` must depend on for a symbol, if its imports lack it. We prefer
  /// one that a normal install loads together with `file`. A weak reference gets no other provider,
  /// since it would stay null in a normal install.
  std::optional<std::size_t> provider_for(std::size_t file,
                                          const std::vector<std::size_t>& definers, bool is_weak) {
    if (std::ranges::any_of(
            definers, [&](std::size_t definer) { return loaded_by(file).contains(definer); })) {
      return std::nullopt;
    }
    std::optional<std::size_t> unrelated;
    for (const std::size_t definer : definers) {
      const auto loads_both = [&](std::size_t root) {
        return loaded_by(root).contains(file) && loaded_by(root).contains(definer);
      };
      if (!may_need(file, definer)) {
        continue;
      }
      if (std::ranges::any_of(roots_, loads_both)) {
        return definer;
      }
      unrelated = unrelated.value_or(definer);
    }
    return is_weak ? std::nullopt : unrelated;
  }

  /// Records that `file` needs `provider`. The import is written as a path that already leads to
  /// the provider, so that no later pass tries to repair it by editing the file.
  void add_need(std::size_t file, std::size_t provider) {
    std::vector<File>& files = plan_.variant.files;
    files[file].needs.push_back(
        {"@loader_path/" + way_from(folder_of(files[file].name), files[provider].name), provider});
  }

  Plan& plan_;
  const Variant as_linked_;  ///< The variant with only its real imports.
  const std::vector<std::size_t> roots_;
  /// For each symbol that some file looks up, the files that export it.
  std::unordered_map<std::string_view, std::vector<std::size_t>> definers_;
  std::map<std::size_t, Closure> closures_;
};

}  // namespace

void add_flat_lookup_needs(Plan& plan) {
  FlatLookupLinker linker(plan);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (!plan.is_program(file)) {
      linker.link(file);
    }
  }
  for (const std::vector<std::size_t>& component : dependency_components(plan.variant)) {
    linker.load_together(component);
  }
}

}  // namespace nb::pack
