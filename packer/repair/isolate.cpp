// --isolate: letting two versions of a bundle's libraries run in one process.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/closure.hpp"
#include "format/elf_names.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

struct Definition {
  std::size_t file;
  const UniqueSymbol* symbol;
};

/// Has one library keep its definition of a static, as an ordinary symbol, and the others refer to
/// it.
class StaticSharer {
 public:
  explicit StaticSharer(Plan& plan) : plan_(plan), loaded_(plan.variant, plan.variant.entries) {
    const ImportGraph graph(plan);
    for (const std::size_t root : roots_of(plan.variant)) {
      scopes_.push_back(graph.scope_of(root));
    }
  }

  /// That is possible if they need the owner, or may: it must not be code that is waiting its turn.
  bool share(const std::string& symbol, const std::vector<Definition>& definitions) {
    const std::size_t owner = owner_among(definitions);
    for (const auto& [file, unique] : definitions) {
      if (is_kept(plan_, file) ||
          (file != owner &&
           (unique->versioned || !(needs(file, owner) || loaded_.contains(owner))))) {
        return false;
      }
    }
    for (const auto& [file, unique] : definitions) {
      Edits& edits = plan_.origins[file].edits;
      (file == owner ? edits.own_symbols : edits.borrowed_symbols).insert(symbol);
      if (file != owner && supplied_.emplace(file, owner).second) {
        supply(file, owner);
      }
    }
    return true;
  }

 private:
  [[nodiscard]] bool needs(std::size_t file, std::size_t other) const {
    return Closure(plan_.variant, {file}).contains(other);
  }

  /// The first in load order makes no library need its own importer. But if the copies start out
  /// different, it must be the one that is used when they are installed.
  [[nodiscard]] std::size_t owner_among(const std::vector<Definition>& definitions) const {
    std::vector<std::size_t> files;
    bool are_equal = true;
    for (const auto& [file, unique] : definitions) {
      files.push_back(file);
      are_equal = are_equal && unique->initial == definitions.front().symbol->initial;
    }
    for (const SearchScope& scope : scopes_) {
      if (const auto first = scope.first_of(files); first && !are_equal) {
        return *first;
      }
    }
    return files.front();
  }

  void supply(std::size_t file, std::size_t owner) {
    const bool edit = std::any_of(scopes_.begin(), scopes_.end(), [&](const SearchScope& scope) {
      return !scope.contains(owner) && is_opened_natively(plan_, scope, file);
    });
    if (edit || !needs(file, owner)) {
      add_need(plan_, file, owner, edit);
    }
  }

  Plan& plan_;
  const Closure loaded_;
  std::vector<SearchScope> scopes_;
  std::set<std::pair<std::size_t, std::size_t>> supplied_;
};

/// Covers a library's bytes and all that will be done to them.
std::string fingerprint(const Plan& plan, std::size_t file, Files& files) {
  const Edits& edits = plan.origins[file].edits;
  Sha256 hash;
  hash.add_field(files.sha256(plan.origins[file].bytes));
  hash.add_field(plan.variant.files[file].name);
  hash.add_field(edits.add_origin ? "$ORIGIN" : "");
  for (const auto* names : {&edits.add_needed, &edits.own_symbols, &edits.borrowed_symbols}) {
    hash.add_field(joined({names->begin(), names->end()}));
  }
  return to_hex(hash.finish());
}

void rename_import(Origin& origin, Need& need, const std::string& name) {
  Edits& edits = origin.edits;
  const auto replaced = std::find_if(edits.replace_needed.begin(), edits.replace_needed.end(),
                                     [&](const auto& pair) { return pair.second == need.import; });
  const std::vector<Import>& imports = origin.binary->imports;
  if (edits.add_needed.erase(need.import) > 0) {
    edits.add_needed.insert(name);
  } else if (replaced != edits.replace_needed.end()) {
    replaced->second = name;
  } else if (std::any_of(imports.begin(), imports.end(),
                         [&](const Import& import) { return import.name == need.import; })) {
    edits.replace_needed.emplace(need.import, name);
  }
  need.import = name;
}

/// A file under --keep keeps its SONAME, and so must those that it imports.
std::vector<bool> files_to_rename(const Plan& plan, Diagnostics& diagnostics) {
  std::vector<bool> renamed(plan.size(), true);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (is_kept(plan, file)) {
      diagnostics.note(plan.about(file) +
                       "is under --keep, so --isolate leaves its name and those of its imports");
      renamed[file] = false;
      for (const Need& need : plan.variant.files[file].needs) {
        renamed[need.file] = false;
      }
    }
  }
  return renamed;
}

}  // namespace

void isolate_statics(Plan& plan, Diagnostics& diagnostics) {
  std::map<std::string, std::vector<Definition>> definitions;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (const UniqueSymbol& symbol : plan.origins[file].binary->elf->unique) {
      // The standard library's must stay one with libstdc++'s own, and have no versions to clash.
      if (!belongs_to_the_standard_library(symbol.name)) {
        definitions[symbol.name].push_back({file, &symbol});
      }
    }
  }
  StaticSharer sharer(plan);
  std::map<std::size_t, std::set<std::string>> process_wide;
  for (const auto& [symbol, places] : definitions) {
    if (!sharer.share(symbol, places)) {
      process_wide[places.front().file].insert(symbol);
    }
  }
  for (const auto& [file, symbols] : process_wide) {
    diagnostics.warning(plan.about(file) + "--isolate cannot keep " +
                        counted(symbols.size(), "C++ static") +
                        " apart from other versions without splitting them inside this bundle" +
                        detail("symbols", symbol_list(symbols, symbols.size())) +
                        detail("fix",
                               "define them in one library that their users import, without symbol "
                               "versions or --keep"));
  }
}

void isolate_names(Plan& plan, Files& files, Diagnostics& diagnostics) {
  const std::vector<bool> renamed = files_to_rename(plan, diagnostics);
  std::vector<std::string> fingerprints;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    fingerprints.push_back(fingerprint(plan, file, files));
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Closure closure(plan.variant, {file});
    std::set<std::string> reached;
    for (const std::size_t member : closure.files()) {
      reached.insert(fingerprints[member]);
    }
    Sha256 hash;
    hash.add_field(fingerprints[file]);
    hash.add_field(joined({reached.begin(), reached.end()}));
    plan.origins[file].edits.soname = renamed[file] ? isolated_name(to_hex(hash.finish())) : "";
  }
  std::vector<bool> imported(plan.size());
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (Need& need : plan.variant.files[file].needs) {
      imported[need.file] = true;
      if (renamed[need.file]) {
        rename_import(plan.origins[file], need, plan.origins[need.file].edits.soname);
      }
    }
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    File& library = plan.variant.files[file];
    if (renamed[file] && (imported[file] || library.kind != FileKind::plugin)) {
      library.other_names.push_back(plan.origins[file].edits.soname);
    }
  }
}

}  // namespace nb::pack
