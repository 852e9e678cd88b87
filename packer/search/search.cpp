#include "search/search.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/platform.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "util/symlinks.hpp"

namespace nb::pack {
namespace {

namespace fs = std::filesystem;

/// Returns whether this machine runs the Linux `platform`. A statically linked nbpack runs on both
/// glibc and musl systems, so it checks which C library /bin/sh uses.
bool is_this_linux(const std::string& platform, FileCache& files) {
  if (!is_linux(os::platform())) {
    return false;
  }
  const std::vector<Binary>& shell = files.read_as_program("/bin/sh").binaries;
  return shell.empty() ? platform == os::platform() : platform == shell.front().platform;
}

}  // namespace

std::size_t origin_prefix(std::string_view path) {
  for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}", "@loader_path"}) {
    if (path.starts_with(origin) && (path.size() == origin.size() || path[origin.size()] == '/')) {
      return origin.size();
    }
  }
  return 0;
}

bool is_searchable(std::string_view folder, std::string_view platform) {
  return !is_linux(platform) || folder.find_first_of(":$") == std::string_view::npos;
}

Search::Search(std::string platform, Path sysroot, FileCache& files)
    : platform_(std::move(platform)), sysroot_(std::move(sysroot)), files_(files) {
  // Without a sysroot, only Linux has default folders: Windows has none for third-party libraries,
  // and a macOS import carries its own path.
  if (!sysroot_.exists() && !is_this_linux(platform_, files_)) {
    return;
  }
  read_loader_config(sysroot_.resolved(sysroot_.path_of("/etc/ld.so.conf")), 0);
  for (const char* pattern :
       {"usr/local/lib", "lib/*-linux-*", "usr/lib/*-linux-*", "lib64", "usr/lib64", "lib",
        "usr/lib", is_windows(platform_) ? "bin" : "lib32"}) {
    for (const Path& folder : sysroot_.expand(sysroot_.path_of("/") / pattern)) {
      system_folders_.push_back(folder);
    }
  }
  std::set<Path> seen;
  std::erase_if(system_folders_, [&](const Path& folder) {
    return !is_folder(folder) || !seen.insert(fs::canonical(folder)).second;
  });
}

void Search::read_loader_config(const Path& file, int depth) {
  constexpr int deepest_include = 8;
  std::ifstream lines(file);
  for (std::string line; depth < deepest_include && std::getline(lines, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    std::string word;
    words >> word;
    if (word.starts_with('/')) {
      system_folders_.push_back(sysroot_.resolved(sysroot_.path_of(word)));
    }
    for (std::string glob; word == "include" && words >> glob;) {
      const Path pattern =
          glob.starts_with('/') ? sysroot_.path_of(glob) : file.parent_path() / glob;
      for (const Path& included : sysroot_.expand(pattern)) {
        read_loader_config(included, depth + 1);
      }
    }
  }
}

void Search::look_in(const std::vector<Path>& folders, const std::string& name,
                     SearchResult& lookup) const {
  for (const Path& folder : folders) {
    const std::string label = folder.empty() ? "." : shown(folder);
    if (lookup.found || !lookup.broken.empty() ||
        std::find(lookup.searched.begin(), lookup.searched.end(), label) != lookup.searched.end()) {
      continue;
    }
    lookup.searched.push_back(label);
    const Path path = entry_named(sysroot_.resolved(folder), name);
    if (!is_present(path)) {
      continue;
    }
    const Path target = chain_of_links(path).back();
    const ParsedFile& reading =
        files_.read(is_present(target) || sysroot_.holds(path) ? target : path);
    std::vector<std::string> platforms;
    for (const Binary& binary : reading.binaries) {
      platforms.push_back(binary.platform);
      if (binary.fits(platform_)) {
        lookup.found = locate(path, binary);
      }
    }
    if (!reading.problem.empty()) {
      lookup.broken = shown(path) + ": " + reading.problem + detail("fix", reading.fix);
    } else if (!lookup.found) {
      lookup.rejected.push_back(shown(path) + ", which is for " + reading.foreign +
                                joined(platforms));
    }
  }
}

/// Returns the path of `name` in `folder`. Windows resolves "KERNEL32.dll" to a file named
/// kernel32.dll, so for DLLs we ignore case on every host.
Path Search::entry_named(const Path& folder, const std::string& name) const {
  if (!is_windows(platform_) || is_present(folder / name)) {
    return folder / name;
  }
  const std::vector<std::string> names = listings_.names_starting(folder, name);
  return folder / (!names.empty() && names.front().size() == name.size() ? names.front() : name);
}

bool Search::is_system_folder(const Path& folder) const {
  const auto [known, is_new] = is_system_folder_.emplace(folder, false);
  if (is_new) {
    known->second = std::ranges::any_of(system_folders_, [&](const Path& each) {
      return os::same_file(text_of(each), text_of(folder / "."));
    });
  }
  return known->second;
}

std::vector<Path> Search::folders_for(const std::string& path, const FoundLibrary& user) const {
  constexpr std::string_view program = "@executable_path";
  if (const std::size_t prefix = user.binary->is_program && path.starts_with(program)
                                     ? program.size()
                                     : origin_prefix(path);
      prefix > 0) {
    const Path rest = Path(path.substr(prefix)).relative_path();
    // If the library was found through a symlink, try the link's folder and the real file's.
    std::vector<Path> folders{user.path.parent_path(), user.bytes.path.parent_path()};
    for (Path& folder : folders) {
      folder = rest.empty() ? folder : folder / rest;
    }
    return folders;
  }
  if (!path.starts_with('/')) {
    return {};  // A relative path depends on the working directory on the user's machine.
  }
  if (sysroot_.holds(user.path)) {
    return {sysroot_.path_of(path)};
  }
  return {sysroot_.path_of(path), path};
}

FoundLibrary Search::locate(const Path& path, const Binary& binary) const {
  const std::vector<Path> chain = chain_of_links(path);
  FoundLibrary located{
      path, {resolve_links(chain.back()), binary.offset, binary.size}, &binary, {}};
  for (const Path& link : chain) {
    // Skip links that are not named like libraries, as in Debian's alternatives or a hashed store.
    if (is_named_like_a_library(text_of(link.filename()))) {
      located.link_names.push_back(text_of(link.filename()));
    }
  }
  return located;
}

/// Lists `path` and each symlink target after it. Inside a sysroot, an absolute target refers to
/// the sysroot and not to this machine.
std::vector<Path> Search::chain_of_links(const Path& path) const {
  constexpr std::size_t longest_chain = 40;  // Linux follows no more symlinks than this.
  std::vector<Path> chain{sysroot_.with_folder_resolved(path)};
  while (chain.size() < longest_chain) {
    std::error_code no_link;
    const Path target = link_target(chain.back(), no_link);
    if (no_link) {
      break;
    }
    const bool moved = sysroot_.holds(chain.back()) && target.has_root_directory();
    chain.push_back(sysroot_.with_folder_resolved(moved ? sysroot_.path_of(target)
                                                        : chain.back().parent_path() / target));
  }
  return chain;
}

}  // namespace nb::pack
