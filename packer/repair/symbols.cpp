// Handles under-linked ELF libraries, which use a symbol of a library that they do not import. Each
// gets a dependency on the library that defines the symbol.
#include <algorithm>
#include <deque>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/elf_names.hpp"
#include "format/platform.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

/// The libraries that the loader searches for symbols when it loads an entry, plug-in or program.
struct LookupScope {
  SearchScope bundled;
  std::vector<std::pair<const SystemNeed*, const SystemTree*>> system;
  /// A system library that nbpack could not read may define any symbol.
  bool has_unreadable_system_library = false;

  [[nodiscard]] std::size_t root() const { return bundled.files().front(); }
};

/// The library that defines a symbol. It is either a bundled file or a system library.
struct SymbolProvider {
  std::optional<std::size_t> file;
  const SystemNeed* need = nullptr;
};

bool defines(const SystemNeed& library, const SystemTree& tree, const std::string& symbol) {
  return tree.defined.contains(symbol) ||
         (library.name == "libstdc++.so.6" && belongs_to_the_standard_library(symbol));
}

/// Maps each symbol that is undefined in some file to the files that define it.
std::unordered_map<std::string_view, std::vector<std::size_t>> definers_in(const Plan& plan) {
  std::unordered_map<std::string_view, std::vector<std::size_t>> definers;
  for (const Origin& origin : plan.origins) {
    for (const ElfSymbol& symbol : origin.binary->elf->undefined) {
      definers.try_emplace(symbol.name);
    }
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (const ElfSymbol& symbol : plan.origins[file].binary->elf->defined) {
      if (const auto wanted = definers.find(symbol.name); wanted != definers.end()) {
        wanted->second.push_back(file);
      }
    }
  }
  return definers;
}

class SymbolLinker {
 public:
  SymbolLinker(Plan& plan, SystemSymbols& system, RepairLog& repairs, Diagnostics& diagnostics)
      : plan_(plan), system_(system), repairs_(repairs), diagnostics_(diagnostics) {
    for (const File& file : plan.variant.files) {
      for (const SystemNeed& need : file.system) {
        system_needs_.emplace(need.name, need);
      }
    }
    for (const std::size_t root : roots_of(plan.variant)) {
      const LookupScope& scope = roots_.emplace_back(lookup_scope_of(root));
      for (const std::size_t member : scope.bundled.files()) {
        roots_with_[member].push_back(&scope);
      }
    }
    for (std::size_t file = 0; file < plan.size(); ++file) {
      if (plan.variant.files[file].global) {
        globals_.push_back(lookup_scope_of(file));
      }
    }
  }

  /// Finds a provider for each undefined symbol of `file`, and warns of those that have none.
  void link(std::size_t file) {
    const ElfFacts& facts = *plan_.origins[file].binary->elf;
    // Direct imports are tried first, because computing each library's whole scope is slow in a
    // deep chain.
    std::optional<LookupScope> own;
    const auto is_in_own_scope = [&](const std::string& symbol) {
      const std::vector<std::size_t>& definers = definers_.at(symbol);
      return std::ranges::find_first_of(definers, graph_.imports_of(file)) != definers.end() ||
             find_provider(own ? *own : own.emplace(lookup_scope_of(file)), symbol);
    };
    std::set<std::string> undefined;
    for (const ElfSymbol& symbol : facts.undefined) {
      if (!symbol.weak && !system_needs_.contains(facts.version_of(symbol).library) &&
          !is_in_own_scope(symbol.name) && !gets_from_global(file, symbol.name) &&
          !link_to_provider(file, symbol.name) && is_surely_missing(file, symbol.name)) {
        undefined.insert(symbol.name);
      }
    }
    if (!undefined.empty()) {
      diagnostics_.warning(
          plan_.about(file) + "uses " + counted(undefined.size(), "symbol") +
          " that nothing in the bundle or its system libraries defines" +
          detail("symbols", symbol_list(undefined, 10)) +
          detail("fix", "link it against the library that defines them, unless the host does"));
    }
  }

  /// Suggests --global for a library whose symbols plug-ins use without importing it, as an
  /// interpreter's modules do.
  void suggest_global() const {
    for (const auto& [host, plugins] : plugins_using_) {
      const std::string name = shown(plan_.origins[host].found_at.filename());
      diagnostics_.note(plan_.about(host) + "has symbols that are used by " +
                        counted(plugins.size(), "plug-in") +
                        " with no import of it, as an interpreter's are" +
                        detail("fix", "give --global " + name +
                                          ", which needs no edit, and also serves modules "
                                          "that are not in the bundle"));
    }
  }

 private:
  [[nodiscard]] bool is_library(std::size_t file) const {
    return plan_.variant.files[file].kind == FileKind::library;
  }

  LookupScope lookup_scope_of(std::size_t root) {
    LookupScope lookup{graph_.scope_of(root), {}};
    std::set<std::string> seen;
    for (const std::size_t file : lookup.bundled.files()) {
      for (const Import& import : plan_.origins[file].binary->imports) {
        const auto need = system_needs_.find(import.name);
        if (need != system_needs_.end() && seen.insert(import.name).second) {
          const SystemTree& tree = system_.of(import.name);
          lookup.system.emplace_back(&need->second, &tree);
          lookup.has_unreadable_system_library |= !tree.complete;
        }
      }
    }
    return lookup;
  }

  /// Returns whether a --global library provides the symbol, which then needs no import. The
  /// answer is no for a file that a program loads, since a program runs in its own process.
  /// If the answer is yes, the manifest makes `file` depend on the global library, unless that
  /// library is a plug-in, which loads only on request.
  bool gets_from_global(std::size_t file, const std::string& symbol) {
    const auto found = std::ranges::find_if(globals_, [&](const LookupScope& global) {
      return !global.bundled.contains(file) && find_provider(global, symbol);
    });
    const auto is_programs = [&](const LookupScope* scope) {
      return plan_.is_program(scope->root());
    };
    if (found == globals_.end() || std::ranges::any_of(roots_with_[file], is_programs)) {
      return false;
    }
    const std::size_t global = found->root();
    if (is_library(global) &&
        linked_.emplace(file, plan_.variant.files[global].name, false).second) {
      add_need(plan_, file, global, false);
    }
    return true;
  }

  /// Returns whether each system library loaded with `file` is readable and lacks the symbol. It is
  /// always false for musl.
  bool is_surely_missing(std::size_t file, const std::string& symbol) {
    const auto lacks_it = [&](const std::string& library) {
      const SystemTree& tree = system_.on_build_machine(library);
      return tree.complete && !tree.defined.contains(symbol);
    };
    const auto all_lack_it = [&](const LookupScope* scope) {
      return std::ranges::all_of(scope->system,
                                 [&](const auto& each) { return lacks_it(each.first->name); });
    };
    // Checking libm also checks libc, which libm imports and which every process has.
    return !is_musl(plan_.platform) && lacks_it("libm.so.6") &&
           std::ranges::all_of(roots_with_[file], all_lack_it);
  }

  [[nodiscard]] std::optional<SymbolProvider> find_provider(const LookupScope& lookup,
                                                            const std::string& symbol) const {
    if (const auto file = lookup.bundled.first_of(definers_.at(symbol))) {
      return SymbolProvider{file};
    }
    for (const auto& [need, tree] : lookup.system) {
      if (defines(*need, *tree, symbol)) {
        return SymbolProvider{std::nullopt, need};
      }
    }
    return std::nullopt;
  }

  /// Makes `file` depend on the library that defines the symbol, and returns false if it finds
  /// none. It adds no dependency on a plug-in or a program, or if a scope that lacks the symbol has
  /// an unreadable system library, which may define it.
  bool link_to_provider(std::size_t file, const std::string& symbol) {
    std::optional<SymbolProvider> provider;
    std::vector<const LookupScope*> lacking;
    for (const LookupScope* scope : roots_with_[file]) {
      if (const std::optional<SymbolProvider> seen = find_provider(*scope, symbol)) {
        provider = provider.value_or(*seen);
      } else {
        lacking.push_back(scope);
      }
    }
    if (std::ranges::any_of(lacking, &LookupScope::has_unreadable_system_library)) {
      return provider.has_value();
    }
    provider = provider ? provider : find_outside_scope(file, symbol);
    if (provider && (!provider->file || is_library(*provider->file))) {
      add_dependency(file, *provider, symbol, lacking);
    }
    return provider.has_value();
  }

  /// Searches the whole bundle and its system libraries, and prefers a provider that creates no
  /// import cycle. A plug-in is never chosen, because it is loaded only on request. A program is
  /// the last resort, and can provide symbols only to plug-ins.
  std::optional<SymbolProvider> find_outside_scope(std::size_t file, const std::string& symbol) {
    std::optional<SymbolProvider> in_a_cycle;
    std::optional<SymbolProvider> in_a_program;
    for (const std::size_t definer : definers_.at(symbol)) {
      if (plan_.is_program(definer) && plan_.is_plugin(file)) {
        in_a_program = SymbolProvider{definer};
      }
      if (!is_library(definer)) {
        continue;
      }
      if (!Closure(plan_.variant, {definer}).contains(file)) {
        return SymbolProvider{definer};
      }
      in_a_cycle = in_a_cycle.value_or(SymbolProvider{definer});
    }
    for (auto need = system_needs_.begin(); need != system_needs_.end() && !in_a_cycle; ++need) {
      if (defines(need->second, system_.of(need->first), symbol)) {
        return SymbolProvider{std::nullopt, &need->second};
      }
    }
    return in_a_cycle ? in_a_cycle : in_a_program;
  }

  /// Records the dependency in the manifest. The file itself is edited only if native code may open
  /// one of the scopes that are `lacking` the symbol. Otherwise the runtime loads the two together.
  void add_dependency(std::size_t file, const SymbolProvider& provider, const std::string& symbol,
                      const std::vector<const LookupScope*>& lacking) {
    const bool needs_import = std::ranges::any_of(lacking, [&](const LookupScope* scope) {
      return is_opened_natively(plan_, scope->bundled, file);
    });
    const std::string name =
        provider.file ? plan_.variant.files[*provider.file].name : provider.need->name;
    if (!linked_.emplace(file, name, needs_import).second) {
      return;
    }
    const std::string fault = "is under-linked: it uses " + symbol_list({symbol}, 1) + " from " +
                              printable(name) + ", which it does not import";
    const bool edit =
        needs_import && repairs_.allow(plan_, file, fault, "it now imports " + printable(name),
                                       "link it against " + printable(name));
    if (!needs_import && !lacking.empty()) {
      diagnostics_.note(plan_.about(file) + fault +
                        detail("result", "the two are loaded together"));
    }
    if (provider.file) {
      add_need(plan_, file, *provider.file, edit);
      if (plan_.is_plugin(file)) {
        plugins_using_[*provider.file].insert(file);
      }
      return;
    }
    plan_.variant.files[file].system.push_back({name, {}, provider.need->search, false, false});
    if (edit) {
      plan_.origins[file].edits.add_needed.insert(name);
    }
  }

  Plan& plan_;
  SystemSymbols& system_;
  RepairLog& repairs_;
  Diagnostics& diagnostics_;
  const ImportGraph graph_{plan_};
  const std::unordered_map<std::string_view, std::vector<std::size_t>> definers_ =
      definers_in(plan_);
  std::map<std::string, SystemNeed> system_needs_;
  std::deque<LookupScope> roots_;
  /// For each file, those of `roots_` that contain it.
  std::map<std::size_t, std::vector<const LookupScope*>> roots_with_;
  std::vector<LookupScope> globals_;
  /// For each library, the plug-ins that use its symbols without importing it.
  std::map<std::size_t, std::set<std::size_t>> plugins_using_;
  /// The dependencies added so far: the file, its provider's name, and whether an edit was wanted.
  std::set<std::tuple<std::size_t, std::string, bool>> linked_;
};

}  // namespace

void link_symbols(Plan& plan, SystemSymbols& system, RepairLog& repairs, Diagnostics& diagnostics) {
  SymbolLinker linker(plan, system, repairs, diagnostics);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (!plan.is_program(file)) {  // The linker has already checked a program's symbols.
      linker.link(file);
    }
  }
  linker.suggest_global();
}

}  // namespace nb::pack
