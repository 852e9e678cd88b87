// A shortcut for loading one small library, such as a plug-in, without a stub. Loading a stub takes
// several times as long as loading such a library. open_group() tries this first.
//
// The library's dependencies must all be loaded, and the global scope must have none of the symbols
// that it needs from the bundle. RTLD_NOW binds it at once, so a library that the host makes global
// later cannot override those symbols.
#include <dlfcn.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "format/elf_names.hpp"
#include "load/elf/steps.hpp"
#include "os/linux/global_scope.hpp"

namespace nb {
namespace {

/// Above this file size, looking up each symbol in the host takes longer than loading a stub.
constexpr std::uint64_t largest_direct_size = 512U << 10U;

/// Whether the loader's own search would give `root` exactly the libraries that a stub would list:
/// its dependencies are all loaded, and it needs only the C and C++ libraries from the system.
bool has_plain_scope(const LoadContext& context, std::size_t root) {
  const auto is_runtime = [](const SystemNeed& need) { return os::is_language_runtime(need.name); };
  const Closure closure(context.variant, {root});
  return std::all_of(closure.files().begin(), closure.files().end(), [&](std::size_t file) {
    const std::vector<SystemNeed>& system = context.variant.files[file].system;
    return !context.copies[file].other &&
           (file == root || context.copies[file].state == Copy::State::loaded) &&
           std::all_of(system.begin(), system.end(), is_runtime);
  });
}

/// Whether another bundled library imports `root`. Another bundle's copy of `root` may then have to
/// be shared, and only the load through a stub checks for that.
bool is_imported_later(const LoadContext& context, std::size_t root) {
  const std::vector<Need> imports = imports_resolved_by_name(context, root);
  return std::any_of(imports.begin(), imports.end(), [&](auto& need) { return need.file == root; });
}

/// Whether the library's imports are those in the manifest, and each of them already resolves to
/// the right loaded library.
bool finds_its_imports(const LoadContext& context, const File& file, const ElfLibrary& library) {
  std::set<std::string_view> expected;
  for (const Need& need : file.needs) {
    const std::optional<os::Library> loaded = os::Library::find_loaded(need.import);
    if (!loaded || !context.is_path_of(need.file, loaded->path())) {
      return false;
    }
    expected.insert(need.import);
  }
  for (const SystemNeed& need : file.system) {
    if (!os::Library::find_loaded(need.name)) {
      return false;
    }
    expected.insert(need.name);
  }
  const std::vector<std::string_view> imports = library.imports();
  return expected == std::set(imports.begin(), imports.end());
}

/// The same list as ElfSummary::lookups, from the manifest or else from the file.
std::vector<std::string> lookups_of(const File& file, const ElfLibrary& library) {
  if (file.elf && file.elf->lookups) {
    return *file.elf->lookups;
  }
  std::set<std::string, std::less<>> system_versions;
  for (const SystemNeed& need : file.system) {
    for (std::string& version : library.image().versions_needed(need.name)) {
      system_versions.insert(std::move(version));
    }
  }
  std::vector<std::string> names;
  for (const os::ElfSymbol& use : library.image().references()) {
    if (!takes_from_system(use.name, system_versions.contains(use.version))) {
      names.emplace_back(use.name);
    }
  }
  return names;
}

/// Whether the library binds correctly without a stub. The global scope is then searched first, so
/// it must define no symbol that the library looks up. A library that calls dlopen or dlsym always
/// needs the stub's scope and our replacement for dlopen.
bool is_safe_from_host(const File& file, const ElfLibrary& library) {
  const std::vector<std::string> names = lookups_of(file, library);
  return std::none_of(names.begin(), names.end(), [](const std::string& name) {
    return is_loader_function(name) || os::global_symbol(name) != nullptr;
  });
}

}  // namespace

bool open_directly(LoadContext& context, const LoadRequest& request, Group& group) {
  const std::size_t root = request.root;
  const File& file = context.variant.files[root];
  if (!os::loader_is_glibc || !context.copies[root].is_absent() ||
      file.content.size > largest_direct_size || !file.host_path.empty() ||
      context.file_store.overridden() || !has_plain_scope(context, root) ||
      is_imported_later(context, root)) {
    return false;
  }
  const std::string path = context.path_of(root);
  if (const ElfLibrary library(context, root); library.wants_executable_stack() ||
                                               !finds_its_imports(context, file, library) ||
                                               !is_safe_from_host(file, library)) {
    return false;
  }
  request.log.debug("loading " + printable(path));
  mark_as_loading(context, {root}, group);
  try {
    group.handles.push_back({{}, os::Library::open_with(path, RTLD_NOW)});
  } catch (const os::LoaderError&) {
    // RTLD_NOW also fails for a missing function that is never called. The load through a stub
    // binds lazily, and if that fails too, it gives the better error.
    context.copies[root].state = Copy::State::absent;
    group.files.clear();
    return false;
  }
  group.is_direct = true;
  check_not_redirected(context, root, *group.handles.back().library);
  return true;
}

}  // namespace nb
