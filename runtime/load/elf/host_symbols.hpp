// Decides which definition is used when both a group and the global scope define a symbol.
//
// The loader normally searches the global scope first, so the host's libraries would override ours.
// RTLD_DEEPBIND reverses that, but goes too far: our libraries would also bypass the host's malloc
// and LD_PRELOAD. So this file finds the symbols that the host "keeps", which are those whose host
// definition must still be used. The group's stub lists those definitions ahead of its members.
#pragma once

#include <map>

#include "load/elf/scope.hpp"
#include "load/elf/stub_file.hpp"

namespace nb {

/// A symbol that both a bundled file and a library in the global scope define.
struct SymbolConflict {
  std::size_t file;
  std::string symbol;
  std::string version;
  std::string host_path;  ///< Empty for the program.
};

struct HostSymbols {
  /// The paths that a stub lists ahead of the members: the program and the preloaded libraries.
  std::vector<std::string> libraries_first;
  /// The other symbols that the host keeps, such as malloc, with their addresses. A null address
  /// makes a symbol look absent.
  std::map<std::string, const void*> kept;
  /// The symbols whose bundled definition must be used, which is impossible without RTLD_DEEPBIND.
  std::vector<SymbolConflict> conflicts;
  /// The bundle's symbols that the program or a preloaded library overrides, as it is allowed to.
  std::vector<SymbolConflict> overrides;
};

HostSymbols find_host_symbols(const LoadContext& context, const Scope& scope);

/// Adds what the host keeps to the front of the imports of `stub`: first a second stub that defines
/// the kept symbols, then `libraries_first`. It does nothing where there is no RTLD_DEEPBIND, since
/// the host comes first there anyway.
void put_host_first(const LoadContext& context, const HostSymbols& host, os::Stub& stub,
                    Handles& handles);

/// Throws NB_CLASH if a new bundled member of `scope` uses one of these symbols. The message
/// includes `why`, the reason that the host's definition would be used.
void refuse_if_used(const LoadContext& context, const Scope& scope,
                    const std::vector<SymbolConflict>& conflicts, const std::string& why,
                    const std::string& fix);

}  // namespace nb
