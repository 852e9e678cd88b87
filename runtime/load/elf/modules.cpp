// Completes a bundled library's own dlopen in the two cases that need more than a plain load. One
// is a module from outside the bundle, such as an input method of GTK's. The other is RTLD_GLOBAL.
#include <dlfcn.h>

#include <algorithm>
#include <set>

#include "format/elf_names.hpp"
#include "load/elf/host_symbols.hpp"
#include "load/elf/steps.hpp"
#include "os/library_search.hpp"
#include "os/linux/global_scope.hpp"

namespace nb {
namespace {

/// Collects the names that the library at `place` imports, directly or through libraries that are
/// not loaded yet. A name maps to a bundled file if we have loaded one of that name.
void find_imported(const LoadContext& context, const os::Place& place,
                   std::map<std::string, std::optional<std::size_t>>& imports) {
  const os::LibraryFacts facts = os::inspect_library(place).value_or(os::LibraryFacts());
  for (const os::InspectedImport& import : facts.imports) {
    const std::optional<std::size_t> file = context.variant.library_named(import.name);
    const bool is_ours = file && !context.copies[*file].is_absent();
    if (imports.emplace(import.name, is_ours ? file : std::nullopt).second && !is_ours &&
        !os::Library::find_loaded(import.name)) {
      find_imported(context, import.locate().value_or(os::Place()), imports);
    }
  }
}

/// The loader requires a library for each name that a module imports, and ours may have only a
/// private name. If the system has such a library, we load it separately, so that the host can
/// later use it as usual. The module still binds to ours, which its stub lists first. If the system
/// has none, we give the name to ours.
void satisfy_import(const LoadContext& context, const std::string& name, std::size_t ours,
                    Handles& handles) {
  try {
    handles.push_back({{}, os::Library::open_system(name)});
  } catch (const os::LoaderError&) {
    add_names(context, ours, {name}, {NB_LOG_OFF}, handles);
  }
}

/// Loads a library from outside the bundle, if it is a module of the library that called dlopen. A
/// module imports that caller, or imports a bundled library that depends on it. It must bind to our
/// copies, so it is loaded through a stub that lists them. Returns false for any other library,
/// which the OS then loads as usual.
bool open_module(const LoadContext& context, const DlopenCall& call, Handles& handles) {
  const auto module = std::make_shared<ElfLibrary>(call.path);
  const std::vector<std::string_view> direct = module->imports();
  const auto needs_caller = [&](std::string_view name) {
    const std::optional<std::size_t> file = context.variant.library_named(name);
    return file && Closure(context.variant, {*file}).contains(call.caller);
  };
  if (std::none_of(direct.begin(), direct.end(), needs_caller)) {
    return false;
  }
  if (call.only_if_loaded || os::Library::find_loaded(call.path)) {
    return true;
  }
  std::map<std::string, std::optional<std::size_t>> imports;
  find_imported(context, {call.path, os::Place::Way::by_path, {}}, imports);
  Scope scope(1);
  scope.front().library = module;
  os::Stub stub{{call.path}};
  for (const auto& [name, file] : imports) {
    if (file) {
      satisfy_import(context, name, *file, handles);
    }
    for (const Member& member : file ? scope_of(context, *file) : Scope()) {
      if (member.file && std::count(stub.imports.begin(), stub.imports.end(), member.listed) == 0) {
        scope.push_back(member);
        stub.imports.push_back(member.listed);
      }
    }
  }
  put_host_first(context, find_host_symbols(context, scope), stub, handles);
  StubFile stub_file(context, stub);
  const int flags = os::deep_binding_flag() | (call.bind_now ? RTLD_NOW : RTLD_LAZY);
  handles.push_back(stub_file.into_handle(os::Library::open_with(stub_file.path(), flags)));
  return true;
}

/// Makes a library's own symbols global. RTLD_GLOBAL would expose its private dependencies too, so
/// a stub that defines just its symbols is made global instead. That needs RTLD_DEEPBIND, and fails
/// for thread-local symbols. In those cases RTLD_GLOBAL is used after all, if `is_required`.
void make_symbols_global(const LoadContext& context, const os::Library& library,
                         const std::string& path, bool is_required, Handles& handles) {
  const os::ElfImage image = os::ElfImage::of(library);
  std::map<std::string, const void*> symbols;
  bool needs_flag = os::deep_binding_flag() == 0;
  for (const os::ElfSymbol& symbol : image.definitions()) {
    needs_flag = needs_flag || symbol.thread_local_data;
    if (!symbol.superseded && os::global_symbol(symbol.name) == nullptr) {
      symbols.emplace(symbol.name, library.symbol(std::string(symbol.name)));
    }
  }
  const auto make_global = [&](const std::string& file) {
    handles.push_back({{}, os::Library::open_global(file)});
  };
  if (!symbols.empty() && needs_flag && is_required) {
    make_global(path);
  } else if (!symbols.empty() && !needs_flag) {
    handles.push_back(open_stub(context, {.symbols = symbols}, make_global));
  }
}

/// Whether a library of the host defines one of this library's functions too, as GTK 2 does for GTK
/// 3. If ours became global, some of the host library's calls would bind to ours.
bool host_has_same_functions(const LoadContext& context, const os::Library& library) {
  const os::ElfImage image = os::ElfImage::of(library);
  std::set<std::string_view> functions;
  for (const os::ElfSymbol& symbol : image.definitions()) {
    if (symbol.function && !symbol.weak && !symbol.name.starts_with('_')) {
      functions.insert(symbol.name);
    }
  }
  const os::SymbolFilter filter(image.hashes());
  bool found = false;
  os::ElfImage::for_each_loaded([&](const os::ElfImage& other) {
    if (other.path() != image.path() && !other.path().starts_with(context.directory) &&
        !is_private_name(os::file_name(other.path()))) {
      for (const os::ElfSymbol& symbol : other.definitions(filter)) {
        found = found || functions.contains(symbol.name);
      }
    }
  });
  return found;
}

}  // namespace

std::optional<std::string> finish_dlopen(const LoadContext& context, const DlopenCall& call,
                                         Handles& handles) {
  if (!call.file && !open_module(context, call, handles)) {
    return std::nullopt;
  }
  const std::string path = call.file ? context.path_in_use(*call.file) : call.path;
  const std::optional<os::Library> library =
      call.global ? os::Library::find_loaded(path) : std::nullopt;
  if (!library) {
    return path;
  }
  // GLib and JNA pass RTLD_GLOBAL for everything. So for a private library, or a call by the host,
  // we ignore the flag if the bundle is isolated or the host defines the same functions.
  const bool is_private = call.file && !context.is_public(*call.file);
  if ((is_private || call.by_host) &&
      (context.variant.isolate || host_has_same_functions(context, *library))) {
    return path;
  }
  make_symbols_global(context, *library, path, !call.by_host, handles);
  if (is_private) {
    // Publish its name too, or the host could load a second copy, which would bind to our symbols.
    const File& file = context.variant.files[*call.file];
    add_names(context, *call.file, context.variant.bare_names(file), {NB_LOG_OFF}, handles);
  }
  return path;
}

}  // namespace nb
