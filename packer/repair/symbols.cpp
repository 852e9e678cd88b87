#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/closure.hpp"
#include "format/platform.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

using SymbolSet = std::unordered_set<std::string_view>;

/// The symbols of the system's libraries, as far as this machine or the sysroot has them.
class SystemSymbols {
 public:
  SystemSymbols(const Plan& plan, const Search& search) : plan_(plan), search_(search) {}

  /// What a library and its own imports define; null if one of them cannot be read.
  const SymbolSet* of(const std::string& library) {
    const auto [entry, is_new] = known_.try_emplace(library, SymbolSet{});
    std::set<std::string> seen;
    if (is_new && !collect(library, *entry->second, seen)) {
      entry->second.reset();
    }
    return entry->second ? &*entry->second : nullptr;
  }

 private:
  bool collect(const std::string& library, SymbolSet& symbols, std::set<std::string>& seen) const {
    if (!seen.insert(library).second) {
      return true;
    }
    Lookup lookup;
    search_.look_in(plan_.contents.library_path, library, lookup);
    search_.look_in(search_.system_folders(), library, lookup);
    if (!lookup.found) {
      return false;
    }
    const Binary& binary = *lookup.found->binary;
    symbols.insert(binary.elf->defined.begin(), binary.elf->defined.end());
    return std::all_of(binary.imports.begin(), binary.imports.end(),
                       [&](const Import& import) { return collect(import.name, symbols, seen); });
  }

  const Plan& plan_;
  const Search& search_;
  std::map<std::string, std::optional<SymbolSet>> known_;
};

/// What one library can see when it is loaded by itself.
struct Scope {
  std::vector<bool> files;
  std::vector<const SymbolSet*> system;
  /// False if a system library could not be read, so that any symbol may be defined there.
  bool fully_known = true;
};

class Linker {
 public:
  Linker(Plan& plan, const Search& search) : plan_(plan), system_(plan, search) {
    for (std::size_t file = 0; file < plan.size(); ++file) {
      for (const UndefinedSymbol& symbol : plan.origins[file].binary->elf->undefined) {
        definers_[symbol.name];
      }
      for (const SystemNeed& need : plan.variant.files[file].system) {
        system_needs_.emplace(need.name, need);
      }
    }
    for (std::size_t file = 0; file < plan.size(); ++file) {
      for (const std::string& symbol : plan.origins[file].binary->elf->defined) {
        if (const auto wanted = definers_.find(symbol); wanted != definers_.end()) {
          wanted->second.push_back(file);
        }
      }
    }
  }

  void link(std::size_t file, RepairLog& repairs, Diagnostics& diagnostics) {
    Scope scope = scope_of(file);
    std::set<std::string> undefined;
    for (const UndefinedSymbol& symbol : plan_.origins[file].binary->elf->undefined) {
      if (is_defined(symbol, scope)) {
        continue;
      }
      const std::string provider = import_provider(file, symbol.name);
      if (provider.empty()) {
        undefined.insert(symbol.name);
        continue;
      }
      repairs.record(plan_, file,
                     "is under-linked: it uses " + symbol_list({symbol.name}, 1) + " from " +
                         provider + ", which it does not import",
                     "it now imports " + provider, "link it against " + provider);
      scope = scope_of(file);
    }
    if (!undefined.empty() && scope.fully_known) {
      diagnostics.warning(
          plan_.about(file) + "uses " + counted(undefined.size(), "symbol") +
          " that nothing in the bundle or its system libraries defines" +
          detail("symbols", symbol_list(undefined, 10)) +
          detail("fix", "link it against the library that defines them, unless the host does"));
    }
  }

 private:
  Scope scope_of(std::size_t file) {
    Scope scope{std::vector<bool>(plan_.size()), {}, true};
    // Every process has these, whether or not a library names them.
    std::set<std::string> libraries{"libc.so.6", "libm.so.6"};
    if (is_musl(plan_.platform)) {
      libraries.clear();
      scope.fully_known = false;
    }
    const Closure closure(plan_.variant, {file});
    for (const std::size_t reached : closure.files()) {
      scope.files[reached] = true;
      for (const SystemNeed& need : plan_.variant.files[reached].system) {
        libraries.insert(need.name);
      }
    }
    for (const std::string& library : libraries) {
      if (const SymbolSet* symbols = system_.of(library)) {
        scope.system.push_back(symbols);
      } else {
        scope.fully_known = false;
      }
    }
    return scope;
  }

  [[nodiscard]] bool is_defined(const UndefinedSymbol& symbol, const Scope& scope) const {
    const std::vector<std::size_t>& definers = definers_.at(symbol.name);
    return system_needs_.contains(symbol.library) ||
           std::any_of(definers.begin(), definers.end(),
                       [&](std::size_t definer) { return scope.files[definer]; }) ||
           std::any_of(scope.system.begin(), scope.system.end(),
                       [&](const SymbolSet* symbols) { return symbols->contains(symbol.name); });
  }

  /// Makes a library that defines `symbol` an import of `file`, and returns its name, if any does.
  std::string import_provider(std::size_t file, const std::string& symbol) {
    if (const auto provider = best_definer(file, symbol)) {
      add_import(plan_, file, *provider);
      return printable(plan_.variant.files[*provider].name);
    }
    for (const auto& [name, need] : system_needs_) {
      const SymbolSet* symbols = system_.of(name);
      if (symbols != nullptr && symbols->contains(symbol)) {
        plan_.origins[file].edits.add_needed.insert(name);
        plan_.variant.files[file].system.push_back({name, {}, need.search, false, false});
        return printable(name);
      }
    }
    return "";
  }

  /// Prefers one that makes no cycle. A plug-in must wait to be asked for, so it is never one.
  [[nodiscard]] std::optional<std::size_t> best_definer(std::size_t file,
                                                        const std::string& symbol) const {
    std::optional<std::size_t> in_a_cycle;
    for (const std::size_t definer : definers_.at(symbol)) {
      if (plan_.variant.files[definer].kind == FileKind::plugin) {
        continue;
      }
      if (!Closure(plan_.variant, {definer}).contains(file)) {
        return definer;
      }
      in_a_cycle = in_a_cycle.value_or(definer);
    }
    return in_a_cycle;
  }

  Plan& plan_;
  SystemSymbols system_;
  std::map<std::string, SystemNeed> system_needs_;
  /// For each symbol that some library lacks, the files that define it.
  std::unordered_map<std::string_view, std::vector<std::size_t>> definers_;
};

}  // namespace

void link_symbols(Plan& plan, const Search& search, RepairLog& repairs, Diagnostics& diagnostics) {
  Linker linker(plan, search);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    linker.link(file, repairs, diagnostics);
  }
}

}  // namespace nb::pack
