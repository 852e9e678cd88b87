#include "load/elf/host_symbols.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "format/elf_names.hpp"
#include "load/copies.hpp"
#include "load/elf/shared_symbols.hpp"
#include "os/linux/global_scope.hpp"

namespace nb {
namespace {

using Role = os::GlobalLibrary::Role;

/// Whether it makes no difference whose definition is used. That holds for C++ inline code and
/// templates, and for operators new and delete (_Zn, _Zdl, _Zda), which serve the whole process.
bool is_interchangeable(const os::ElfSymbol& symbol) {
  return symbol.is_mergeable() || belongs_to_the_standard_library(symbol.name) ||
         symbol.name.starts_with("_Zn") || symbol.name.starts_with("_Zdl") ||
         symbol.name.starts_with("_Zda");
}

std::size_t count_own_symbols(const Member& member) {
  const std::vector<os::ElfSymbol> all = member.library->image().definitions();
  return all.size() - std::count_if(all.begin(), all.end(), is_interchangeable);
}

/// Returns the bundled libraries that the executable also contains, as Node contains OpenSSL. If it
/// defines only a few of a library's symbols, it is assumed to override them on purpose.
std::set<const Member*> copies_in_program(const SharedSymbols& symbols) {
  std::map<const Member*, std::size_t> counts;
  for (const auto& [name, symbol] : symbols) {
    if (symbol.is_bundled() && !is_interchangeable(symbol.definition) &&
        symbol.is_defined_by(Role::program) && !symbol.is_defined_by(Role::runtime)) {
      ++counts[symbol.member];
    }
  }
  std::set<const Member*> members;
  for (const auto& [member, count] : counts) {
    if (count >= too_many_for_hooks || (count > 1 && 2 * count >= count_own_symbols(*member))) {
      members.insert(member);
    }
  }
  return members;
}

/// Decides, for a symbol that both the group and the global scope define, whether the host's
/// definition is used. docs/reference/binding.md gives these rules as users see them.
class SymbolPolicy {
 public:
  SymbolPolicy(const LoadContext& context, const Scope& scope, const SharedSymbols& symbols)
      : context_(context), in_program_(copies_in_program(symbols)) {
    for (const Member& member : scope) {
      if (!member.file) {
        system_paths_.insert(member.library->path());
      } else if (context.variant.files[*member.file].fallback) {
        bundled_fallbacks_.insert(*member.file);
      }
    }
  }

  /// Whether the host's definition is used. `winner` is the first one in the global scope.
  [[nodiscard]] bool host_keeps(const SharedSymbol& symbol, const HostDefinition& winner) const {
    const os::GlobalLibrary& library = *winner.library;
    if (library.role == Role::runtime) {
      return !is_replaced(library);
    }
    // The host's definition wins for a system library's symbol, a preloaded library, a replacement
    // for a C library function such as malloc, and a library that this bundle made global.
    if (!symbol.is_bundled() || library.role == Role::preload ||
        symbol.is_defined_by(Role::runtime) || is_own(library)) {
      return true;
    }
    // The program may override single functions, but not with its own copy of a bundled library.
    if (library.role == Role::program) {
      const bool is_whole_process = is_interchangeable(symbol.definition) &&
                                    (!symbol.definition.is_mergeable() ||
                                     belongs_to_the_standard_library(symbol.definition.name));
      return !winner.is_borrowed && (is_whole_process || !in_program_.contains(symbol.member));
    }
    // Any other global library wins only for inline code, and only if the group depends on it.
    return symbol.definition.is_mergeable() && system_paths_.contains(library.path);
  }

 private:
  /// Whether a global library is one that this bundle has loaded, or shares.
  [[nodiscard]] bool is_own(const os::GlobalLibrary& library) const {
    const auto [known, is_new] = own_.try_emplace(&library, false);
    for (std::size_t file = 0; is_new && !known->second && file < context_.copies.size(); ++file) {
      known->second = (!context_.copies[file].is_absent() || context_.copies[file].is_shared) &&
                      context_.path_in_use(file) == library.path;
    }
    return known->second;
  }

  /// Whether the group has its own newer copy of this C++ runtime library, which it uses instead.
  [[nodiscard]] bool is_replaced(const os::GlobalLibrary& runtime) const {
    const auto alias = context_.variant.aliases.find(runtime.soname);
    return alias != context_.variant.aliases.end() && bundled_fallbacks_.contains(alias->second);
  }

  const LoadContext& context_;
  std::set<const Member*> in_program_;
  std::set<std::string> system_paths_;
  mutable std::map<const os::GlobalLibrary*, bool> own_;  ///< Caches is_own().
  std::set<std::size_t> bundled_fallbacks_;
};

/// GCC makes the statics of C++ inline functions and templates "unique" symbols, of which the
/// loader keeps one for the whole process. nbpack turns the bundle's into ordinary symbols, to keep
/// them from other bundles. They must still be shared with a system library that the bundle
/// imports, so this adds that library's unique symbols to those that the host keeps.
void keep_unique_symbols_of(const Member& member, std::map<std::string, const void*>& kept) {
  const std::vector<std::string_view> imports = member.library->imports();
  if (std::count(imports.begin(), imports.end(), "libstdc++.so.6") == 0) {
    return;
  }
  const std::optional<os::Library> library = os::Library::find_loaded(member.library->path());
  for (const os::ElfSymbol& symbol : member.library->image().definitions()) {
    if (library && symbol.unique && !symbol.thread_local_data &&
        !belongs_to_the_standard_library(symbol.name)) {
      kept.emplace(symbol.name, library->symbol(std::string(symbol.name)));
    }
  }
}

/// The host's global libraries that are other versions of bundled ones, going by their file names.
std::vector<os::GlobalLibrary> other_versions_in(const LoadContext& context,
                                                 std::vector<os::GlobalLibrary> global) {
  const auto stem_of = [](std::string_view path) {
    return os::file_name(path).substr(0, os::file_name(path).find(".so"));
  };
  std::erase_if(global, [&](const os::GlobalLibrary& library) {
    const auto is_ours = [stem = stem_of(library.path), &stem_of](const File& file) {
      return file.kind != FileKind::data && !file.fallback && !file.global &&
             stem_of(file.name) == stem;
    };
    return library.role != Role::other || library.path.starts_with(context.directory) ||
           std::none_of(context.variant.files.begin(), context.variant.files.end(), is_ours);
  });
  return global;
}

/// A library can test for a newer function of its dependency with a weak reference. If our copy of
/// the dependency lacks the function, the loader would find it in the host's newer version, in the
/// global scope, and the caller would mix the two copies. To hide such a symbol, this adds it to
/// `result.kept` with a null address.
void hide_newer_functions(const Scope& scope, const os::GlobalLibrary& other_version,
                          const SharedSymbols& symbols, HostSymbols& result) {
  std::vector<std::uint32_t> hashes;
  os::ElfImage::for_each_loaded([&](const os::ElfImage& image) { hashes = image.hashes(); },
                                [&](std::string_view path) { return path == other_version.path; },
                                1);
  const os::SymbolFilter filter(std::move(hashes));
  for (const Member& member : scope) {
    if (!member.is_new_and_bundled() ||
        !filter.contains_any(member.library->weak_import_hashes())) {
      continue;
    }
    for (const os::ElfSymbol& use : member.library->image().references()) {
      if (use.weak && !use.defined && !symbols.contains(use.name) &&
          other_version.addresses.holds(os::global_symbol(use.name))) {
        result.kept.emplace(use.name, nullptr);
        result.conflicts.push_back({*member.file, std::string(use.name), "", other_version.path});
      }
    }
  }
}

/// The definition that a search of the global scope finds, given the address that the search gave.
const HostDefinition& winner_of(const SharedSymbol& symbol, const void* address) {
  const auto holder = std::find_if(symbol.hosts.begin(), symbol.hosts.end(), [&](auto& host) {
    return host.thread_local_data || host.library->addresses.holds(address);
  });
  return holder == symbol.hosts.end() ? symbol.hosts.front() : *holder;
}

/// A stub cannot redirect thread-local data. std::call_once passes its callable to __once_proxy in
/// such data, so a library that has a C++ runtime linked in must keep its own copy of both.
bool can_be_redirected(std::string_view name, const HostDefinition& winner) {
  return !winner.thread_local_data && name != "__once_proxy";
}

/// Records a conflict or an override, if a bundled library defines the symbol and the host's
/// definition may behave differently.
void record_conflict(const std::string& name, const SharedSymbol& symbol,
                     const HostDefinition& winner, bool host_keeps_it, HostSymbols& result) {
  if (!symbol.is_bundled() || is_interchangeable(symbol.definition) ||
      symbol.is_defined_by(Role::runtime)) {
    return;
  }
  const SymbolConflict conflict{*symbol.member->file, name, winner.version, winner.library->path};
  if (!host_keeps_it) {
    result.conflicts.push_back(conflict);
  } else if (winner.library->role != Role::other) {
    result.overrides.push_back(conflict);
  }
}

}  // namespace

HostSymbols find_host_symbols(const LoadContext& context, const Scope& scope) {
  const std::vector<os::GlobalLibrary> global = os::global_libraries();
  const SharedSymbols symbols = find_shared_symbols(scope, global);
  const SymbolPolicy policy(context, scope, symbols);
  HostSymbols result;
  std::map<std::string, const void*> of_program;  // the symbols for which the program wins
  bool program_loses = false;
  for (const auto& [name, symbol] : symbols) {
    const void* address = os::global_symbol(name);
    const HostDefinition& winner = winner_of(symbol, address);
    const Role role = winner.library->role;
    if (address == nullptr || (symbol.member == nullptr && role == Role::runtime)) {
      continue;
    }
    const bool is_kept = policy.host_keeps(symbol, winner);
    program_loses = program_loses || (!is_kept && role == Role::program);
    if (is_kept && role != Role::preload && can_be_redirected(name, winner)) {
      (role == Role::program ? of_program : result.kept).emplace(name, address);
    }
    record_conflict(name, symbol, winner, is_kept, result);
  }
  // A stub normally lists the program ahead of the members. If the program must lose some symbols,
  // it is not listed, and the ones that it keeps are redirected one by one.
  if (program_loses) {
    result.kept.merge(of_program);
  }
  for (const os::GlobalLibrary& library : global) {
    if (library.role == Role::preload || (library.role == Role::program && !program_loses)) {
      result.libraries_first.push_back(library.path);
    }
  }
  for (const Member& member : scope) {
    if (!member.file && !member.is_new && member.imported_by_bundle) {
      keep_unique_symbols_of(member, result.kept);
    }
  }
  for (const os::GlobalLibrary& library : other_versions_in(context, global)) {
    hide_newer_functions(scope, library, symbols, result);
  }
  return result;
}

void put_host_first(const LoadContext& context, const HostSymbols& host, os::Stub& stub,
                    Handles& handles) {
  if (os::deep_binding_flag() == 0) {
    return;
  }
  std::vector<std::string>& imports = stub.imports;
  imports.insert(imports.begin(), host.libraries_first.begin(), host.libraries_first.end());
  if (!host.kept.empty()) {
    handles.push_back(open_stub(context, {.symbols = host.kept}, [&](const std::string& path) {
      imports.insert(imports.begin(), path);
    }));
  }
}

void refuse_if_used(const LoadContext& context, const Scope& scope,
                    const std::vector<SymbolConflict>& conflicts, const std::string& why,
                    const std::string& fix) {
  std::map<std::string_view, const SymbolConflict*> by_symbol;
  for (const SymbolConflict& conflict : conflicts) {
    if (!os::is_intercepted_by_sanitizer(conflict.symbol)) {
      by_symbol.emplace(conflict.symbol, &conflict);
    }
  }
  for (const Member& member : scope) {
    if (by_symbol.empty() || !member.is_new_and_bundled()) {
      continue;
    }
    for (const os::ElfSymbol& use : member.library->image().references()) {
      const auto found = by_symbol.find(use.name);
      if (found != by_symbol.end() && versions_match(use.version, found->second->version)) {
        const SymbolConflict& conflict = *found->second;
        throw Error(NB_CLASH, "the host would take over " + printable(conflict.symbol) + " from " +
                                  printable(context.variant.files[conflict.file].name) +
                                  both_paths(context, conflict.file, conflict.host_path) +
                                  detail("because", why) + detail("fix", fix));
      }
    }
  }
}

}  // namespace nb
