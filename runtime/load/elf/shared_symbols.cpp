#include "load/elf/shared_symbols.hpp"

#include <set>

#include "format/elf_names.hpp"

namespace nb {
namespace {

using GlobalsByPath = std::map<std::string, const os::GlobalLibrary*, std::less<>>;

bool is_runtime(const os::GlobalLibrary& library) {
  return library.role == os::GlobalLibrary::Role::runtime;
}

template <typename Visit>
void for_each_global(const GlobalsByPath& global, Visit visit) {
  os::ElfImage::for_each_loaded_in(
      global, [&](const os::ElfImage& image) { visit(*global.at(image.path()), image); });
}

/// Returns the scope's symbols that the global scope may define too. It compares only the hashes in
/// each library's DT_GNU_HASH table, so the result can have a few false positives.
SharedSymbols candidates_in(const Scope& scope, const GlobalsByPath& global) {
  std::vector<std::uint32_t> of_all;
  std::vector<std::uint32_t> of_others;
  for_each_global(global, [&](const os::GlobalLibrary& library, const os::ElfImage& image) {
    const std::vector<std::uint32_t> hashes = image.hashes();
    of_all.insert(of_all.end(), hashes.begin(), hashes.end());
    of_others.insert(of_others.end(), is_runtime(library) ? hashes.end() : hashes.begin(),
                     hashes.end());
  });
  const os::SymbolFilter any_may_define(std::move(of_all));
  SharedSymbols symbols;
  for (const Member& member : scope) {
    // A member that is already in the global scope is part of the host's side of the comparison.
    const auto itself = global.find(member.library->path());
    if (!member.is_new && itself != global.end() && itself->second->is_surely_global) {
      continue;
    }
    for (const os::ElfSymbol& symbol : member.library->definitions(any_may_define)) {
      SharedSymbol& shared = symbols[std::string(symbol.name)];
      if (shared.member == nullptr || (member.file && !shared.is_bundled())) {
        shared = {&member, symbol, {}};
      }
    }
  }
  // The C library is in every group, so it would come ahead of the host's replacements for
  // functions such as malloc. We therefore add each symbol that it and another global library both
  // define.
  const os::SymbolFilter others_may_define(of_others);
  for_each_global(global, [&](const os::GlobalLibrary& library, const os::ElfImage& image) {
    if (is_runtime(library)) {
      for (const os::ElfSymbol& symbol : image.definitions(others_may_define)) {
        symbols.try_emplace(std::string(symbol.name));
      }
    }
  });
  return symbols;
}

}  // namespace

SharedSymbols find_shared_symbols(const Scope& scope,
                                  const std::vector<os::GlobalLibrary>& global) {
  GlobalsByPath by_path;
  for (const os::GlobalLibrary& library : global) {
    by_path.emplace(library.path, &library);
  }
  SharedSymbols symbols = candidates_in(scope, by_path);
  const auto filter = os::SymbolFilter::of_keys(symbols);
  for_each_global(by_path, [&](const os::GlobalLibrary& library, const os::ElfImage& image) {
    std::set<std::string_view> borrowed;
    if (library.role == os::GlobalLibrary::Role::program) {
      for (const os::ElfSymbol& symbol : image.references()) {
        borrowed.insert(symbol.name);
      }
    }
    for (const os::ElfSymbol& symbol : image.definitions(filter)) {
      const auto found = symbols.find(symbol.name);
      if (found != symbols.end() && !symbol.superseded &&
          versions_match(found->second.definition.version, symbol.version)) {
        found->second.hosts.push_back({&library, std::string(symbol.version),
                                       symbol.thread_local_data, borrowed.contains(symbol.name)});
      }
    }
  });
  std::erase_if(symbols, [](const auto& symbol) { return symbol.second.hosts.empty(); });
  return symbols;
}

}  // namespace nb
