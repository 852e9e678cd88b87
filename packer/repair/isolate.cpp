// --isolate: letting two versions of a bundle's libraries run in one process.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/closure.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

/// The standard library's statics must stay one with libstdc++'s own, and have no versions to
/// clash.
bool belongs_to_the_standard_library(std::string_view mangled) {
  mangled.remove_prefix(mangled.starts_with("_ZGV") ? 4 : 0);  // the guard of a static
  mangled.remove_prefix(mangled.starts_with("_Z") ? 2 : 0);
  mangled.remove_prefix(std::min(mangled.find_first_not_of("ZNK"), mangled.size()));
  return mangled.starts_with('S') || mangled.starts_with("9__gnu_cxx");
}

bool reaches(const Variant& variant, const std::vector<std::size_t>& roots, std::size_t file) {
  return Closure(variant, roots).contains(file);
}

struct Definition {
  std::size_t file;
  bool versioned;
};

/// The first library in load order keeps its definition, as an ordinary symbol, and the others
/// refer to it. That is possible if they import it, or may: it must not be code that is waiting its
/// turn.
bool share_within_bundle(Plan& plan, const std::string& symbol,
                         const std::vector<Definition>& definitions) {
  const std::size_t owner = definitions.front().file;
  const std::span<const Definition> borrowers = std::span(definitions).subspan(1);
  for (const Definition& borrower : borrowers) {
    if (borrower.versioned || !(reaches(plan.variant, {borrower.file}, owner) ||
                                reaches(plan.variant, plan.variant.entries, owner))) {
      return false;
    }
  }
  plan.origins[owner].edits.own_symbols.insert(symbol);
  for (const Definition& borrower : borrowers) {
    plan.origins[borrower.file].edits.borrowed_symbols.insert(symbol);
    if (!reaches(plan.variant, {borrower.file}, owner)) {
      add_import(plan, borrower.file, owner);
    }
  }
  return true;
}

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

/// "libdep.so.1" becomes "libdep-0123456789abcdef.so.1".
std::string isolated_name(std::string name, const std::set<std::string>& fingerprints) {
  Sha256 hash;
  hash.add_field(joined({fingerprints.begin(), fingerprints.end()}));
  const std::size_t suffix = std::min(name.find(".so"), name.size());
  return name.insert(suffix, '-' + to_hex(hash.finish()).substr(0, 16));
}

void rename_import(Edits& edits, Need& need, const std::string& name) {
  const auto replaced = std::find_if(edits.replace_needed.begin(), edits.replace_needed.end(),
                                     [&](const auto& pair) { return pair.second == need.import; });
  if (edits.add_needed.erase(need.import) > 0) {
    edits.add_needed.insert(name);
  } else if (replaced != edits.replace_needed.end()) {
    replaced->second = name;
  } else {
    edits.replace_needed.emplace(need.import, name);
  }
  need.import = name;
}

}  // namespace

void isolate_statics(Plan& plan, Diagnostics& diagnostics) {
  std::map<std::string, std::vector<Definition>> definitions;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (const UniqueSymbol& symbol : plan.origins[file].binary->elf->unique) {
      if (!belongs_to_the_standard_library(symbol.name)) {
        definitions[symbol.name].push_back({file, symbol.versioned});
      }
    }
  }
  std::map<std::size_t, std::set<std::string>> process_wide;
  for (const auto& [symbol, places] : definitions) {
    if (!share_within_bundle(plan, symbol, places)) {
      process_wide[places.front().file].insert(symbol);
    }
  }
  for (const auto& [file, symbols] : process_wide) {
    diagnostics.warning(
        plan.about(file) + "--isolate cannot keep " + counted(symbols.size(), "C++ static") +
        " apart from other versions without splitting them inside this bundle" +
        detail("symbols", symbol_list(symbols, symbols.size())) +
        detail("fix",
               "define them in one library that their users import, without symbol versions"));
  }
}

void isolate_names(Plan& plan, Files& files) {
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
    File& library = plan.variant.files[file];
    plan.origins[file].edits.soname = isolated_name(library.name, reached);
    library.other_names.push_back(plan.origins[file].edits.soname);
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (Need& need : plan.variant.files[file].needs) {
      rename_import(plan.origins[file].edits, need, plan.origins[need.file].edits.soname);
    }
  }
}

}  // namespace nb::pack
