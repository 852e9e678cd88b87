// Finds the libraries that another one opens by name, as NSS opens its modules and cuDNN its parts.
#include <algorithm>

#include "binary/path_strings.hpp"
#include "resolve/resolve.hpp"
#include "search/policy.hpp"

namespace nb::pack {
namespace {

/// Also counts wrappers of dlopen, which NSPR, NSS, GLib, libtool, libuv and SDL provide.
bool opens_libraries(const Binary& binary) {
  const auto is_wrapper = [](const ElfSymbol& symbol) {
    const auto starts = {"dlmopen",   "PR_LoadLibrary", "PORT_LoadLibrary", "g_module_open",
                         "lt_dlopen", "uv_dlopen",      "SDL_LoadObject"};
    return std::ranges::any_of(starts,
                               [&](const char* start) { return symbol.name.starts_with(start); });
  };
  return binary.calls_dlopen ||
         (binary.elf && std::ranges::any_of(binary.elf->undefined, is_wrapper));
}

/// Returns the libraries beside `opener` that one of its strings could refer to. For example, cuDNN
/// appends its own version to "libcudnn_ops.so", and uses "libnvrtc.so.%d" as a printf format. A
/// format such as "lib%s.so" is too vague to count.
std::vector<std::string> names_meant_by(const std::string& string, const FoundLibrary& opener,
                                        FolderListings& listings) {
  const std::string start = string.substr(0, string.find('%'));
  if (start != string && !is_distinctive_stem(start)) {
    return {};
  }
  std::vector<std::string> globs{glob_of_format(string)};
  if (string.ends_with(".so")) {
    globs.push_back(globs.front() + ".*");
  }
  std::vector<std::string> names = listings.names_starting(opener.path.parent_path(), start);
  std::erase_if(names, [&](const std::string& name) {
    return !is_named_like_a_library(name) || !matches_any(globs, name, opener.binary->platform);
  });
  // If the folder holds several releases, prefer the one with the opener's own major version.
  const auto release_of = [](const std::string& name) {
    const std::size_t at = name.rfind(".so.");
    return at == std::string::npos ? "" : name.substr(at, name.find('.', at + 4) - at);
  };
  const auto is_own = [&](const std::string& name) {
    return release_of(name) == release_of(opener.binary->own_name);
  };
  if (std::ranges::any_of(names, is_own)) {
    std::erase_if(names, [&](const std::string& name) { return name != string && !is_own(name); });
  }
  return names;
}

}  // namespace

std::vector<Path> libraries_opened_by(const FoundLibrary& opener, FolderListings& listings) {
  std::vector<Path> paths;
  if (opens_libraries(*opener.binary)) {
    for (const std::string& string : library_name_strings(opener.bytes, *opener.binary)) {
      for (const std::string& name : names_meant_by(string, opener, listings)) {
        paths.push_back(opener.path.parent_path() / name);
      }
    }
  }
  return paths;
}

}  // namespace nb::pack
