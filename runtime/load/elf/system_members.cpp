// Keeps system libraries out of a group where possible. A library binds in the scope of the dlopen
// that loads it, so a system library that was loaded with the group would bind to our copies of its
// dependencies.
#include <algorithm>
#include <map>
#include <set>

#include "format/elf_names.hpp"
#include "load/elf/steps.hpp"
#include "os/linux/global_scope.hpp"

namespace nb {
namespace {

using Libraries = std::set<const ElfLibrary*>;

/// `member`, and the members that it imports, directly or indirectly.
Libraries with_dependencies(const Member& member, const Scope& scope) {
  Libraries reached{member.library.get()};
  for (std::vector<const Member*> waiting{&member}; !waiting.empty();) {
    const Member& importer = *waiting.back();
    waiting.pop_back();
    for (const ElfLibrary* import : importer.imports) {
      const auto is_it = [&](const Member& each) { return each.library.get() == import; };
      if (reached.insert(import).second) {
        waiting.push_back(&*std::find_if(scope.begin(), scope.end(), is_it));
      }
    }
  }
  return reached;
}

/// A symbol that a bundled library defines, and that new system libraries look up. They bind to
/// that definition only if they are loaded as part of the group.
struct CandidateBinding {
  const Member* definer;
  os::ElfSymbol symbol;
  Libraries users = {};
  Libraries system_definers = {};
};

/// The symbols that new system libraries look up, except interchangeable C++ inline code. The three
/// lists run in parallel.
struct SystemLookups {
  std::vector<os::ElfSymbol> symbols;
  std::vector<std::uint32_t> hashes;
  std::vector<const ElfLibrary*> users;
};

SystemLookups lookups_by_system(const Scope& scope) {
  SystemLookups lookups;
  for (const Member& member : scope) {
    if (!member.is_new || member.file) {
      continue;
    }
    for (const os::ElfSymbol& use : member.library->image().references()) {
      if (!use.is_mergeable() && !belongs_to_the_standard_library(use.name)) {
        lookups.symbols.push_back(use);
        lookups.hashes.push_back(symbol_hash(use.name));
        lookups.users.push_back(member.library.get());
      }
    }
  }
  return lookups;
}

/// The positions of the candidates in their list.
using CandidatesByName = std::multimap<std::string_view, std::size_t>;

/// Fills in which system libraries use each candidate, and which define it too.
void match_with_system(const Scope& scope, const SystemLookups& lookups,
                       const CandidatesByName& by_name, std::vector<CandidateBinding>& candidates) {
  const auto filter = os::SymbolFilter::of_keys(by_name);
  for (const std::size_t lookup : filter.matches(lookups.hashes)) {
    const os::ElfSymbol& use = lookups.symbols[lookup];
    for (auto [each, last] = by_name.equal_range(use.name); each != last; ++each) {
      CandidateBinding& candidate = candidates[each->second];
      if (versions_match(use.version, candidate.symbol.version)) {
        candidate.users.insert(lookups.users[lookup]);
      }
    }
  }
  for (const Member& member : scope) {
    if (member.file || candidates.empty()) {
      continue;
    }
    for (const os::ElfSymbol& own : member.library->definitions(filter)) {
      for (auto [each, last] = by_name.equal_range(own.name); each != last; ++each) {
        candidates[each->second].system_definers.insert(member.library.get());
      }
    }
  }
}

/// Returns the candidates, in the order in which the scope has their definitions.
std::vector<CandidateBinding> candidates_for_system(const Scope& scope) {
  const SystemLookups lookups = lookups_by_system(scope);
  const os::SymbolFilter looked_up(lookups.hashes);
  std::vector<CandidateBinding> candidates;
  CandidatesByName by_name;
  for (const Member& member : scope) {
    if (!member.file || lookups.symbols.empty()) {
      continue;
    }
    for (const os::ElfSymbol& own : member.library->definitions(looked_up)) {
      by_name.emplace(own.name, candidates.size());
      candidates.push_back({&member, own});
    }
  }
  match_with_system(scope, lookups, by_name, candidates);
  // A symbol that the global scope has is taken from there in any case.
  std::erase_if(candidates, [](const CandidateBinding& candidate) {
    return candidate.users.empty() || os::global_symbol(candidate.symbol.name) != nullptr;
  });
  return candidates;
}

/// Whether a system library must be loaded as part of the group. `tree` is that library with all
/// its dependencies. The answer is yes in three cases:
///
/// - The tree imports a bundled library.
/// - The tree uses a symbol that the bundle defines and the tree does not.
/// - A bundled importer overrides a few of the tree's symbols, such as LAPACK's xerbla_. This case
///   does not apply if the tree has another version of a bundled library, since the two versions
///   must not be mixed.
bool needs_the_group(const LoadContext& context, const Member& system, const Libraries& tree,
                     const Scope& scope, const std::vector<CandidateBinding>& candidates) {
  const auto is_in_tree = [&](const ElfLibrary* each) { return tree.contains(each); };
  if (std::any_of(scope.begin(), scope.end(), [&](const Member& each) {
        return each.file && is_in_tree(each.library.get());
      })) {
    return true;
  }
  std::map<const Member*, bool> imports_library;
  std::set<std::string_view> hooks;
  for (const CandidateBinding& candidate : candidates) {
    if (std::none_of(candidate.users.begin(), candidate.users.end(), is_in_tree)) {
      continue;
    }
    if (std::none_of(candidate.system_definers.begin(), candidate.system_definers.end(),
                     is_in_tree)) {
      return true;
    }
    const auto [known, is_new] = imports_library.try_emplace(candidate.definer);
    if (is_new) {
      known->second = with_dependencies(*candidate.definer, scope).contains(system.library.get());
    }
    if (known->second) {
      hooks.insert(candidate.symbol.name);
    }
    if (hooks.size() == too_many_for_hooks) {
      return false;
    }
  }
  const auto is_also_bundled = [&](const ElfLibrary* each) {
    return !each->soname().empty() && context.variant.library_named(each->soname());
  };
  return !hooks.empty() && std::none_of(tree.begin(), tree.end(), is_also_bundled);
}

}  // namespace

void load_system_libraries(const LoadContext& context, Scope& scope, Handles& handles) {
  const std::vector<CandidateBinding> candidates = candidates_for_system(scope);
  Libraries loaded;
  for (const Member& system : scope) {
    if (system.file || !system.is_new || !system.imported_by_bundle) {
      continue;
    }
    const Libraries tree = with_dependencies(system, scope);
    try {
      if (!needs_the_group(context, system, tree, scope, candidates)) {
        handles.push_back({{}, os::Library::open(system.listed)});
        loaded.insert(tree.begin(), tree.end());
      }
    } catch (const os::LoaderError&) {
      // The group's load will fail too, with an error that names who needs this library.
    }
  }
  for (Member& member : scope) {
    member.is_new = member.is_new && !loaded.contains(member.library.get());
  }
  // The stub need not list what only system libraries import, once that is loaded. The loader
  // appends it to the scope by itself.
  std::erase_if(scope, [](const Member& member) {
    return !member.file && !member.is_new && !member.imported_by_bundle;
  });
}

}  // namespace nb
