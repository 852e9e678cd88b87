#include "os/linux/global_scope.hpp"

#include <dlfcn.h>
#if defined(__GLIBC__)
#include <gnu/libc-version.h>
#endif

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "os/linux/stub.hpp"

// Every sanitizer that intercepts dlopen defines this.
extern "C" [[gnu::weak, gnu::visibility("default")]] void* __interceptor_dlopen(const char*, int);

namespace nb::os {
namespace {

struct LoadedLibrary {
  GlobalLibrary library;
  std::vector<std::string> some_symbols;

  /// Returns false if the global scope lacks one of `some_symbols`, which proves the library local.
  /// It also sets is_surely_global if one of them resolves to an address in this library.
  bool may_be_global() {
    return std::all_of(some_symbols.begin(), some_symbols.end(), [&](const std::string& name) {
      const void* address = global_symbol(name);
      library.is_surely_global = library.is_surely_global || library.addresses.holds(address);
      return address != nullptr;
    });
  }

  [[nodiscard]] bool is_named(std::string_view name) const {
    return library.soname == name || file_name(library.path) == file_name(name);
  }
};

/// Looks a symbol up in the global scope. If this returns null, the caller must clear dlerror.
const void* look_up_globally(const char* name) {
  // RTLD_DEFAULT would also search the runtime's own scope. It would also make the library that
  // defines the symbol a dependency of the runtime, so that library could never be unloaded.
  static void* const program = ::dlopen(nullptr, RTLD_LAZY);
  return ::dlsym(program, name);
}

/// The paths of the loaded libraries that may be global, without our stubs. Most libraries are
/// local, and looking up just one of their symbols shows that at little cost.
std::set<std::string, std::less<>> perhaps_global() {
  std::vector<std::pair<std::string, std::string>> probes;
  ElfImage::for_each_loaded(
      [&](const ElfImage& image) { probes.emplace_back(image.path(), image.one_definition()); },
      std::not_fn(is_stub_path));
  std::set<std::string, std::less<>> paths{probes.front().first};  // the program
  for (auto& [path, symbol] : probes) {
    if (symbol.empty() || look_up_globally(symbol.c_str()) != nullptr) {
      paths.insert(std::move(path));
    }
  }
  ::dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread
  return paths;
}

/// The index in `loaded` at which the preloaded libraries end. The loader loads the program, then
/// the preloaded libraries, and then the program's imports in their order. So the load order shows
/// the preloaded ones even if LD_PRELOAD has been unset since.
std::size_t end_of_preloads(const std::vector<LoadedLibrary>& loaded,
                            const std::vector<std::string>& imports) {
  std::vector<std::size_t> places;
  for (const std::string& import : imports) {
    const auto found = std::find_if(loaded.begin() + 1, loaded.end(),
                                    [&](const auto& each) { return each.is_named(import); });
    if (found != loaded.end()) {
      places.push_back(found - loaded.begin());
    }
  }
  std::size_t end = places.empty() ? 0 : *std::max_element(places.begin(), places.end()) + 1;
  // Step back over the run of imports that is in load order. An import outside it was preloaded.
  for (auto place = places.rbegin(); place != places.rend(); ++place) {
    end -= *place + 1 == end ? 1 : 0;
  }
  return end;
}

/// Describes the loaded libraries that have these paths, in load order. The program is the first.
std::vector<LoadedLibrary> describe_loaded(const std::set<std::string, std::less<>>& paths,
                                           std::vector<std::string>& imports_of_program) {
  std::vector<LoadedLibrary> loaded;
  const auto describe = [&](const ElfImage& image) {
    LoadedLibrary& each = loaded.emplace_back();
    each.library = {image.path(), std::string(image.soname()), image.addresses()};
    if (loaded.size() == 1) {
      each.library.role = GlobalLibrary::Role::program;
      const std::vector<std::string_view> imports = image.imports();
      imports_of_program.assign(imports.begin(), imports.end());
    } else if (is_language_runtime(image.soname().empty() ? file_name(image.path())
                                                          : image.soname())) {
      each.library.role = GlobalLibrary::Role::runtime;
    }
    for (const ElfSymbol& symbol : image.some_definitions()) {
      if (!symbol.superseded) {
        each.some_symbols.emplace_back(symbol.name);
      }
    }
  };
  ElfImage::for_each_loaded_in(paths, describe);
  return loaded;
}

}  // namespace

bool is_language_runtime(std::string_view name) {
  constexpr std::array starts{"libc.so",    "libc.musl",    "ld-linux",      "ld-musl",
                              "ld64.so",    "libm.so",      "libdl.so",      "librt.so",
                              "libpthread", "libstdc++",    "libc++",        "libgcc_s",
                              "libutil.so", "libresolv.so", "libunwind.so.1"};
  return std::any_of(starts.begin(), starts.end(),
                     [&](const char* start) { return name.starts_with(start); });
}

std::vector<GlobalLibrary> global_libraries() {
  std::vector<std::string> imports_of_program;
  std::vector<LoadedLibrary> loaded = describe_loaded(perhaps_global(), imports_of_program);
  const std::size_t preloads_end = end_of_preloads(loaded, imports_of_program);
  std::string variable = environment("LD_PRELOAD").value_or("");
  std::replace(variable.begin(), variable.end(), ' ', ':');
  const std::vector<std::string> preloads = split(variable, ':');
  std::vector<GlobalLibrary> global;
  for (std::size_t index = 0; index < loaded.size(); ++index) {
    GlobalLibrary& library = loaded[index].library;
    const bool is_vdso = library.soname.starts_with("linux-");
    if (index > 0 && (is_vdso || !loaded[index].may_be_global())) {
      continue;
    }
    // LD_PRELOAD is checked too. The load order does not reveal a preloaded library that is also
    // the program's first import.
    if (library.role == GlobalLibrary::Role::other &&
        (index < preloads_end || std::count(preloads.begin(), preloads.end(), library.path) > 0)) {
      library.role = GlobalLibrary::Role::preload;
    }
    global.push_back(std::move(library));
  }
  return global;
}

const void* global_symbol(std::string_view name) {
  const void* address = look_up_globally(std::string(name).c_str());
  ::dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread
  return address;
}

bool starts_libraries_depth_first() {
#if defined(__GLIBC__)
  return version_numbers(::gnu_get_libc_version()) >= std::vector{2U, 35U};
#else
  return false;
#endif
}

int deep_binding_flag() {
#if defined(__GLIBC__)
  return &__interceptor_dlopen == nullptr ? RTLD_DEEPBIND : 0;
#else
  return 0;
#endif
}

bool is_intercepted_by_sanitizer(const std::string& symbol) {
  return global_symbol("__interceptor_" + symbol) != nullptr;
}

}  // namespace nb::os
