// The loader's search, as far as it can be followed. Where this finds nothing, the loader is asked.
#include "os/preview.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "base/text.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "os/linux/elf_image.hpp"

namespace nb::os {
namespace {

using Folders = std::vector<std::string>;

std::string contents_or_nothing(const std::string& path) {
  try {
    const File file = File::open(path);
    std::string bytes(file.size(), '\0');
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
/// glibc read LD_LIBRARY_PATH when the process started, and knows its own folders.
SearchPath search_path() {
  void* program = ::dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo sizes{};
  ::dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes);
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

/// What ldconfig lists under a name, without the builds for particular CPUs.
std::optional<Place> look_in_loader_cache(const std::string& name) {
  struct Entry {
    std::uint32_t flags, name, path, unused;
    std::uint64_t cpu;
  };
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
      return Place{&cache[entry.path], true};
    }
  }
  return std::nullopt;
}

std::optional<Place> look_in(const Folders& folders, const std::string& name, bool by_name) {
  for (const std::string& folder : folders) {
    if (ElfImage::of_file(join(folder, name))) {
      return Place{join(real_path(folder), name), by_name};
    }
  }
  return std::nullopt;
}

std::optional<Place> locate_for(const ElfImage& importer, const std::string& import) {
  Folders own;
  for (std::string& folder : split(importer.run_path(), ':')) {
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (folder.starts_with(origin)) {
        folder.replace(0, origin.size(), parent(importer.path()));
      }
    }
    if (contains(folder, "$")) {
      return std::nullopt;  // only the loader knows $LIB and $PLATFORM
    }
    if (!folder.empty()) {
      own.push_back(folder);
    }
  }
  if (contains(import, "/")) {
    return std::nullopt;
  }
  SearchPath path = search_path();
  path.chosen.insert(
      loader_is_glibc && !importer.has_runpath() ? path.chosen.begin() : path.chosen.end(),
      own.begin(), own.end());
  std::optional<Place> place = look_in(path.chosen, import, false);
  place = place ? place : look_in_loader_cache(import);
  return place ? place : look_in(path.system, import, true);
}

}  // namespace

std::optional<Place> locate(const std::string& import) { return locate_for({}, import); }

bool is_on_library_path(const std::string& name) {
  return look_in(search_path().chosen, name, false).has_value();
}

std::optional<Preview> preview(const std::string& path) {
  const std::optional<ElfImage> image = ElfImage::of_file(path);
  if (!image) {
    return std::nullopt;
  }
  Preview seen{image->versions(), {}};
  for (const std::string_view import : image->imports()) {
    const std::string name(import);
    seen.imports.push_back({name, image->versions_needed(name),
                            Library::find_loaded(name) ? std::nullopt : locate_for(*image, name)});
  }
  return seen;
}

bool lack_a_symbol(const std::vector<std::string>& paths) {
  std::vector<ElfImage> images;
  std::set<std::string_view> lacking;
  for (const std::string& path : paths) {
    images.push_back(ElfImage::of_file(path).value_or(ElfImage()));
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
