// Follows the loader's search for a library: run paths, LD_LIBRARY_PATH, /etc/ld.so.cache and the
// system's folders. Where this finds nothing, the callers ask the loader itself.
#include "os/library_search.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "base/text.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "os/linux/elf_image.hpp"
#include "os/linux/global_scope.hpp"

namespace nb::os {
namespace {

using Folders = std::vector<std::string>;

std::string contents_or_nothing(const std::string& path) {
  try {
    const File file = File::open(path);
    std::string bytes(static_cast<std::size_t>(file.size()), '\0');
    bytes.resize(file.read_at(0, std::as_writable_bytes(std::span(bytes))));
    return bytes;
  } catch (const FileError&) {
    return "";
  }
}

struct SearchPath {
  Folders chosen;  ///< LD_LIBRARY_PATH, and the program's own run paths.
  Folders system;
};

#if defined(__GLIBC__)
/// glibc reads LD_LIBRARY_PATH only at start-up, so we ask it for its list of folders. That list
/// ends with the system's default folders but does not mark them, so we recognise them by name.
SearchPath search_path() {
  void* program = ::dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo sizes{};
  ::dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes);
  // The buffer is filled with copies of `sizes`, because RTLD_DI_SERINFO reads them from its start.
  std::vector<Dl_serinfo> buffer(sizes.dls_size / sizeof sizes + 1, sizes);
  ::dlinfo(program, RTLD_DI_SERINFO, buffer.data());
  ::dlclose(program);
  SearchPath path;
  for (const Dl_serpath& folder : std::span(&buffer.front().dls_serpath[0], sizes.dls_cnt)) {
    path.chosen.emplace_back(folder.dls_name);
  }
  const auto is_own = [](const std::string& folder) {
    const std::string_view name = file_name(folder);
    return (folder.starts_with("/lib") || folder.starts_with("/usr/lib")) &&
           (name == "lib" || name == "lib32" || name == "lib64" || contains(name, "-linux-gnu"));
  };
  while (!path.chosen.empty() && is_own(path.chosen.back())) {
    path.system.insert(path.system.begin(), path.chosen.back());
    path.chosen.pop_back();
  }
  return path;
}
#else
SearchPath search_path() {
  const char* machine = own_elf_header().e_machine == EM_AARCH64 ? "aarch64" : "x86_64";
  std::string system = contents_or_nothing(std::string("/etc/ld-musl-") + machine + ".path");
  std::replace(system.begin(), system.end(), '\n', ':');
  SearchPath path{split(environment("LD_LIBRARY_PATH").value_or(""), ':'),
                  split(system.empty() ? "/lib:/usr/local/lib:/usr/lib" : system, ':')};
  std::erase(path.chosen, "");
  std::erase(path.system, "");
  return path;
}
#endif

/// Looks a name up in ldconfig's cache. It skips entries that need particular CPU features.
std::optional<Place> look_in_loader_cache(const std::string& name) {
  struct Entry {
    std::uint32_t flags, name, path, unused;
    std::uint64_t cpu;
  };
  // The header has a 20-byte magic string and then the count. Names and paths are offsets from
  // the start of that header.
  constexpr std::size_t count_at = 20;
  constexpr std::size_t entries_at = 48;
  std::string cache = loader_is_glibc ? contents_or_nothing("/etc/ld.so.cache") : "";
  cache.erase(0, cache.find("glibc-ld.so.cache1.1"));  // an older format may come first
  std::uint32_t count = 0;
  if (cache.size() >= entries_at) {
    std::memcpy(&count, &cache[count_at], sizeof count);
  }
  for (std::size_t at = entries_at; count-- > 0 && at + sizeof(Entry) <= cache.size();
       at += sizeof(Entry)) {
    Entry entry{};
    std::memcpy(&entry, &cache[at], sizeof entry);
    if (entry.cpu == 0 && std::max(entry.name, entry.path) < cache.size() &&
        name == &cache[entry.name] && ElfImage::of_file(&cache[entry.path])) {
      return Place{&cache[entry.path], Place::Way::by_name, {}};
    }
  }
  return std::nullopt;
}

std::optional<Place> look_in(const Folders& folders, const std::string& name) {
  for (const std::string& folder : folders) {
    if (!folder.empty() && ElfImage::of_file(join(folder, name))) {
      return Place{join(real_path(folder), name), Place::Way::by_name, {}};
    }
  }
  return std::nullopt;
}

/// The folders of a library's run path. Those with $LIB or $PLATFORM are left out, since only the
/// loader knows their values.
Folders run_path_folders(const ElfImage& image) {
  Folders folders = split(image.run_path(), ':');
  for (std::string& folder : folders) {
    folder = expand_origin(folder, image.path());
  }
  std::erase_if(folders,
                [](const std::string& folder) { return folder.empty() || contains(folder, "$"); });
  return folders;
}

/// The loader's search, with the run paths that come `before` and `after` LD_LIBRARY_PATH.
std::optional<Place> locate_along(const Folders& before, const Folders& after,
                                  const std::string& import) {
  if (contains(import, "/")) {
    return std::nullopt;
  }
  SearchPath path = search_path();
  path.chosen.insert(path.chosen.begin(), before.begin(), before.end());
  path.chosen.insert(path.chosen.end(), after.begin(), after.end());
  std::optional<Place> place = look_in(path.chosen, import);
  place = place ? place : look_in_loader_cache(import);
  return place ? place : look_in(path.system, import);
}

/// Where `importer` would find an import, given the run paths that it has inherited. On glibc a
/// DT_RPATH comes before LD_LIBRARY_PATH and is inherited, and a DT_RUNPATH comes after it and is
/// not. On musl both come after it, and both are inherited.
std::optional<Place> locate_for(const ElfImage& importer, const Folders& inherited,
                                const std::string& import) {
  const Folders own = run_path_folders(importer);
  const bool passes_own_on = !importer.has_runpath() || !loader_is_glibc;
  Folders passed_on = passes_own_on ? own : Folders();
  passed_on.insert(passed_on.end(), inherited.begin(), inherited.end());
  std::optional<Place> place = passes_own_on && loader_is_glibc
                                   ? locate_along(passed_on, {}, import)
                                   : locate_along({}, passes_own_on ? passed_on : own, import);
  if (place && !(importer.run_path().empty() && inherited.empty())) {
    place->way = Place::Way::by_importer;
    place->inherited = std::move(passed_on);
  }
  return place;
}

}  // namespace

std::optional<Place> locate(const std::string& import) {
  std::optional<Place> place = locate_along({}, {}, import);
  // A stub cannot find a library by name on the program's DT_RUNPATH, so it needs the full path.
  if (place && is_on_library_path(import) &&
      !look_in(split(environment("LD_LIBRARY_PATH").value_or(""), ':'), import)) {
    place->way = Place::Way::by_path;
  }
  return place;
}

bool is_on_library_path(const std::string& name) {
  return look_in(search_path().chosen, name).has_value();
}

std::optional<LibraryFacts> inspect_library(const Place& place) {
  const std::optional<ElfImage> image = ElfImage::of_file(place.path);
  if (!image) {
    return std::nullopt;
  }
  LibraryFacts seen{image->versions(), {}};
  for (const std::string_view import : image->imports()) {
    const std::string name(import);
    seen.imports.push_back(
        {name, image->versions_needed(name), [image, inherited = place.inherited, name] {
           return locate_for(*image, inherited, name);
         }});
  }
  return seen;
}

bool defines_all(const std::string& path, const std::vector<std::string>& symbols) {
  if (symbols.empty()) {
    return true;
  }
  std::set<std::string_view> lacking(symbols.begin(), symbols.end());
  const ElfImage image = ElfImage::of_file(path).value_or(ElfImage());
  std::vector<std::uint32_t> hashes(symbols.size());
  std::transform(symbols.begin(), symbols.end(), hashes.begin(), symbol_hash);
  for (const ElfSymbol& symbol : image.definitions(SymbolFilter(std::move(hashes)))) {
    lacking.erase(symbol.name);
  }
  return lacking.empty();
}

bool may_not_load(const std::vector<std::string>& paths) {
  std::vector<ElfImage> images;
  std::set<std::string_view> lacking;
  for (const std::string& path : paths) {
    images.push_back(ElfImage::of_file(path).value_or(ElfImage()));
    if (images.back().wants_static_tls() && !Library::find_loaded(path)) {
      return true;
    }
    for (const ElfSymbol& symbol : images.back().references()) {
      if (!symbol.defined && !symbol.weak && !symbol.lazy) {
        lacking.insert(symbol.name);
      }
    }
  }
  for (const ElfImage& image : images) {
    for (const ElfSymbol& symbol : image.definitions()) {
      lacking.erase(symbol.name);
    }
  }
  return std::any_of(lacking.begin(), lacking.end(),
                     [](std::string_view name) { return global_symbol(name) == nullptr; });
}

}  // namespace nb::os
