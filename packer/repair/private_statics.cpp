// Keeps the static variables of C++ inline functions and templates private to a bundle. GCC makes
// them STB_GNU_UNIQUE symbols, of which a process has only one instance, even if it has loaded two
// versions of a library under different names.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/elf_names.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

struct Definition {
  std::size_t file;
  const UniqueSymbol* symbol;
};

/// Makes one library the owner of a static. The owner keeps its definition as an ordinary symbol,
/// and the other libraries "borrow" it: their definitions become references.
class StaticsMerger {
 public:
  explicit StaticsMerger(Plan& plan) : plan_(plan), loaded_(plan.variant, plan.variant.entries) {
    const ImportGraph graph(plan);
    for (const std::size_t root : roots_of(plan.variant)) {
      scopes_.push_back(graph.scope_of(root));
    }
  }

  /// Picks the symbol's owner and plans the edits. Returns false, and changes nothing, if a file is
  /// kept unedited or cannot safely borrow the owner's definition.
  bool merge(const std::string& symbol, const std::vector<Definition>& definitions) {
    const std::size_t owner = owner_among(definitions);
    bool has_versioned_borrower = false;
    for (const auto& [file, unique] : definitions) {
      if (plan_.origins[file].is_kept() || (file != owner && !can_borrow(file, owner))) {
        return false;
      }
      has_versioned_borrower |= file != owner && unique->versioned;
    }
    // A versioned borrower makes the symbol lose its version below. It could then bind to an
    // ordinary symbol that has the same name and another version.
    if (has_versioned_borrower && count_of_definitions(symbol) > definitions.size()) {
      return false;
    }
    for (const auto& [file, unique] : definitions) {
      Edits& edits = plan_.origins[file].edits;
      (file == owner ? edits.own_symbols : edits.borrowed_symbols).insert(symbol);
      // glibc merges unique symbols whatever their versions, and ordinary ones only if they match.
      // A definition with no version also serves whoever asks for a borrower's version.
      if (has_versioned_borrower && unique->versioned) {
        edits.unversioned_symbols.insert(symbol);
      }
      if (!Closure(plan_.variant, {file}).contains(owner)) {
        add_need(plan_, file, owner, false);
      }
    }
    return true;
  }

 private:
  /// Counts the libraries' definitions of a symbol, whether they are unique or ordinary.
  std::size_t count_of_definitions(const std::string& symbol) {
    if (definition_counts_.empty()) {
      for (std::size_t file = 0; file < plan_.size(); ++file) {
        for (const ElfSymbol& defined : plan_.origins[file].binary->elf->defined) {
          definition_counts_[defined.name] += plan_.is_program(file) ? 0U : 1U;
        }
      }
    }
    return definition_counts_.at(symbol);
  }

  /// Picks the owner from the first scope that has a definition. If the initial values differ, it
  /// picks the definition that the loader would use in a normal install. Otherwise it picks the
  /// first in load order, because that library depends on none of the others.
  [[nodiscard]] std::size_t owner_among(const std::vector<Definition>& definitions) const {
    std::vector<std::size_t> files;
    bool are_equal = true;
    for (const auto& [file, unique] : definitions) {
      files.push_back(file);
      are_equal = are_equal && unique->initial == definitions.front().symbol->initial;
    }
    for (const SearchScope& scope : scopes_) {
      const auto is_in_scope = [&](std::size_t file) { return scope.contains(file); };
      if (const auto first = scope.first_of(files)) {
        return are_equal ? *std::ranges::find_if(files, is_in_scope) : *first;
      }
    }
    return files.front();
  }

  /// Returns whether `file` will see the owner's definition in every scope that it is loaded in. If
  /// a scope lacks the owner, the runtime can append it. That is safe only if the owner is loaded
  /// with the entries anyway, the runtime does the loading, and no other symbol binds differently.
  bool can_borrow(std::size_t file, std::size_t owner) {
    const auto [known, is_new] = can_borrow_.try_emplace({file, owner});
    const auto allows = [&](const SearchScope& scope) {
      return !scope.contains(file) || scope.contains(owner) ||
             (loaded_.contains(owner) && !is_opened_natively(plan_, scope, file) &&
              !would_satisfy_weak_symbols(scope, owner));
    };
    if (is_new) {
      known->second = std::ranges::all_of(scopes_, allows);
    }
    return known->second;
  }

  /// Returns whether adding `owner` to `scope` would resolve a weak reference that is now null.
  [[nodiscard]] bool would_satisfy_weak_symbols(const SearchScope& scope, std::size_t owner) const {
    std::set<std::string_view> unmet;
    for (const std::size_t file : scope.files()) {
      for (const ElfSymbol& symbol : plan_.origins[file].binary->elf->undefined) {
        if (symbol.weak) {
          unmet.insert(symbol.name);
        }
      }
    }
    const auto defines_some = [&](const std::vector<std::size_t>& files) {
      const std::size_t before = unmet.size();
      for (const std::size_t file : files) {
        for (const ElfSymbol& symbol : plan_.origins[file].binary->elf->defined) {
          unmet.erase(symbol.name);
        }
      }
      return unmet.size() != before;
    };
    defines_some(scope.files());  // This removes the references that the scope already resolves.
    return defines_some(Closure(plan_.variant, {owner}).files());
  }

  Plan& plan_;
  const Closure loaded_;
  std::vector<SearchScope> scopes_;
  std::map<std::string_view, std::size_t> definition_counts_;
  std::map<std::pair<std::size_t, std::size_t>, bool> can_borrow_;
};

}  // namespace

void make_statics_private(Plan& plan, Diagnostics& diagnostics) {
  std::map<std::string, std::vector<Definition>> definitions;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (const UniqueSymbol& symbol : plan.origins[file].binary->elf->unique) {
      // The standard library's statics must stay shared with libstdc++'s own, and do not differ
      // between versions.
      if (!belongs_to_the_standard_library(symbol.name) && !plan.is_program(file)) {
        definitions[symbol.name].push_back({file, &symbol});
      }
    }
  }
  const auto is_in_fallback = [&](const Definition& each) {
    return plan.variant.files[each.file].fallback;
  };
  StaticsMerger merger(plan);
  std::map<std::size_t, std::set<std::string>> process_wide;
  for (const auto& [symbol, places] : definitions) {
    // A fallback's statics stay unique, as they are in the host's copy, which may be used instead.
    if (std::ranges::none_of(places, is_in_fallback) && !merger.merge(symbol, places)) {
      process_wide[places.front().file].insert(symbol);
    }
  }
  for (const auto& [file, symbols] : process_wide) {
    const std::string message =
        plan.about(file) + "nbpack cannot keep " + counted(symbols.size(), "C++ static") +
        " apart from other versions without splitting them inside this bundle" +
        detail("symbols", symbol_list(symbols, plan.variant.isolate ? symbols.size() : 3)) +
        detail("fix", "define them in one library that their users import, without --keep");
    plan.variant.isolate ? diagnostics.warning(message) : diagnostics.note(message);
  }
}

}  // namespace nb::pack
