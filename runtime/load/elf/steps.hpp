// The steps of an ELF load that have files of their own. groups.cpp puts them together.
#pragma once

#include "load/copies.hpp"
#include "load/elf/scope.hpp"
#include "load/elf/stub_file.hpp"

namespace nb {

/// direct.cpp: opens the root with a plain dlopen, if that binds it as a stub would. Returns false
/// if a stub is needed. In that case none of the library's code has run.
bool open_directly(LoadContext& context, const LoadRequest& request, Group& group);

/// system_members.cpp: loads each of the scope's new system libraries by itself, and updates the
/// scope. One stays in the group if it needs the bundle, or if the bundle overrides its hooks.
void load_system_libraries(const LoadContext& context, Scope& scope, Handles& handles);

/// search_order.cpp: sorts the scope into the root's recorded search order, if it has one and that
/// is safe here. It then returns the imports for one more stub, which make the constructors run in
/// their original order. Otherwise it changes nothing, and returns an empty list.
std::vector<std::string> apply_search_order(const LoadContext& context, Scope& scope);

/// listing.cpp: a stub that imports the scope's libraries, and has their folders as its run path.
os::Stub stub_for(const Variant& variant, const Scope& scope);

/// listing.cpp: makes the stub import each new library that must stay private by the SONAME that
/// nbpack gave it. Only musl needs this: it ignores SONAMEs, and knows a library by the file name
/// under which it found it, so the original name would not stay free for the host's own copy.
void list_by_private_names(const LoadContext& context, bool is_root_public, Scope& scope);

/// own_dlopen.cpp: overwrites the address of dlopen in the GOT of each of `files`. They must have
/// been relocated, but their constructors need not have run.
void redirect_own_dlopen(const LoadContext& context, const std::vector<std::size_t>& files);

/// names.cpp: makes the loader know a loaded file by each of `names` that is not private, and that
/// no library has yet. The names last as long as `handles`. A failure is only logged.
void add_names(const LoadContext& context, std::size_t file, std::vector<std::string> names,
               const Log& log, Handles& handles);

}  // namespace nb
