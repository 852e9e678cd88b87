#include "symbols/system_symbols.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "search/policy.hpp"
#include "util/glob.hpp"

namespace nb::pack {
namespace {

/// Returns globs for the symbols that a system library is assumed to define. libc needs none,
/// because it is in the global scope, where its definitions always win.
std::vector<std::string> symbol_patterns(const std::string& library) {
  if (library == "libz.so.1") {
    return split(
        "adler32* compress compress2 compressBound crc32 crc32_combine* crc32_z deflate* "
        "get_crc_table gz[bcdefgoprstuvw]* inflate* uncompress uncompress2 zError zlib[CV]*",
        ' ');
  }
  if (library == "libgcc_s.so.1") {
    return split("_Unwind_* __*[dhstx][cfi][234] __emutls_* __*register_frame* __gcc_*", ' ');
  }
  if (library == "libstdc++.so.6") {
    // __cxa_atexit, __cxa_at_quick_exit, __cxa_finalize and __cxa_thread_atexit_impl are libc's.
    return split(
        "_Zn[aw]* _Zd[al]* _Z*N*10__cxxabiv1* _ZT[IS]? _ZT[IS]P? _ZT[IS]PK? __cxa_[bcdegiprv]* "
        "__cxa_allocate_* __cxa_free_* __cxa_throw* __cxa_thread_atexit __cxa_tm_* "
        "__dynamic_cast __gxx_* __once_proxy",
        ' ');
  }
  return {};
}

bool is_assumed(const std::string& library, std::string_view platform) {
  const Provider provider = provider_of(library, platform);
  return provider == Provider::libc || provider == Provider::libc_extra ||
         provider == Provider::cxx_runtime || provider == Provider::baseline;
}

}  // namespace

/// Builds a stand-in for a system library, which defines the bundle's symbols that match its globs.
const Binary& SystemSymbols::assume(const std::string& library) {
  const auto [entry, is_new] = assumed_.try_emplace(library);
  Binary& binary = entry->second;
  if (!is_new) {
    return binary;
  }
  const std::vector<std::string> patterns = symbol_patterns(library);
  const auto matches_pattern = [&](const std::string& symbol) {
    // The tests before matches_glob only save time, since a bundle can have a million symbols.
    return std::ranges::any_of(patterns, [&](const std::string& pattern) {
      const std::string_view start =
          std::string_view(pattern).substr(0, pattern.find_first_of("*?["));
      return symbol.starts_with(start) && (start != "_Z" || contains(symbol, "cxxabi")) &&
             matches_glob(pattern, symbol);
    });
  };
  std::set<std::string_view> names;
  for (const Origin& origin : plan_.origins) {
    if (origin.binary == nullptr) {
      continue;
    }
    for (const auto* symbols : {&origin.binary->elf->defined, &origin.binary->elf->undefined}) {
      for (const ElfSymbol& symbol : *symbols) {
        if (matches_pattern(symbol.name)) {
          names.insert(symbol.name);
        }
      }
    }
  }
  binary.elf.emplace();
  for (const std::string_view name : names) {
    binary.elf->defined.push_back({std::string(name), 0, false, false, Use::at_first_call});
  }
  if (library == "libstdc++.so.6") {
    binary.imports.push_back({"libgcc_s.so.1", {}, false});
  }
  return binary;
}

const SystemTree& SystemSymbols::tree_of(const std::string& library, bool assuming) {
  const auto [entry, is_new] = trees_.try_emplace({library, assuming});
  SystemTree& tree = entry->second;
  if (!is_new) {
    return tree;
  }
  std::vector<std::string> names{library};
  for (std::size_t next = 0; next < names.size(); ++next) {
    const Binary* binary = nullptr;
    if (assuming && is_assumed(names[next], plan_.platform)) {
      binary = &assume(names[next]);
    } else {
      SearchResult lookup;
      search_.look_in(plan_.contents.library_path, names[next], lookup);
      search_.look_in(search_.system_folders(), names[next], lookup);
      binary = lookup.found ? lookup.found->binary : nullptr;
    }
    if (binary == nullptr) {
      tree.complete = false;
      continue;
    }
    tree.libraries.emplace(names[next], binary);
    for (const ElfSymbol& symbol : binary->elf->defined) {
      tree.defined.insert(symbol.name);
    }
    for (const Import& import : binary->imports) {
      if (std::ranges::count(names, import.name) == 0 &&
          !plan_.variant.library_named(import.name)) {
        names.push_back(import.name);
      }
    }
  }
  return tree;
}

}  // namespace nb::pack
