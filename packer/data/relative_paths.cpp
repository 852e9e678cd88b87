// Without an installation prefix, a bundle is flattened: all its libraries go into one folder. This
// finds the libraries that look for a file by a relative path which flattening would break.
#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "binary/path_strings.hpp"
#include "data/data.hpp"
#include "data/install_paths.hpp"

namespace nb::pack {
namespace {

/// Returns whether `word` contains `path` as whole components.
bool contains_components(const std::string& word, const std::string& path) {
  return contains('/' + word + '/', '/' + path + '/');
}

bool calls_dladdr(const Binary& binary) {
  return binary.elf && !binary.is_program && may_locate_itself(binary);
}

Path real_folder_of(const Origin& origin) {
  return canonical_path(origin.found_at.parent_path() / ".");
}

/// A program, a data path or a folder of plug-ins, which flattening moves to the top of the bundle.
struct MovedPath {
  Path path;
  /// Its name in a flat bundle. It is "" for a folder of plug-ins, or if the path is not packed.
  std::string flat_name;
  bool holds_plugins = false;
};

std::vector<MovedPath> moved_by_flattening(const Plan& plan) {
  std::vector<MovedPath> moved;
  std::set<Path> folders;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    if (plan.is_program(file)) {
      moved.push_back(
          {real_folder_of(origin) / origin.found_at.filename(), plan.variant.files[file].name});
    } else if (plan.is_plugin(file) && !origin.keeps_layout &&
               folders.insert(origin.found_at.parent_path()).second) {
      moved.push_back({real_folder_of(origin), "", true});
    }
  }
  for (const Path& data : plan.contents.data) {
    const Path path = canonical_path(data);
    moved.push_back({path, text_of(path.filename())});
  }
  return moved;
}

/// A moved path that a library or a program seems to look for.
struct BrokenPath {
  std::size_t file;
  std::string relative;  ///< The path from that file's folder, such as "../share".
  MovedPath target;
  /// True if the file can find its own folder and contains this exact path.
  bool is_certain;
};

/// Finds a path such as "../share/geo" whose target exists, though the user did not name it.
/// Returns "" if there is none.
std::string path_to_unpacked_file(const Path& folder, const std::set<std::string>& words) {
  for (const std::string& word : words) {
    for (const char* start : {"../share/", "../etc/", "../libexec/", "../bin/", "../Resources/"}) {
      const std::size_t at = (word + '/').find(start);
      if (at != std::string::npos && is_present(folder / word.substr(at))) {
        return word.substr(at);
      }
    }
  }
  return "";
}

/// Returns whether a word contains `relative` without its leading "../", since a library may cut
/// folders off its own path and append the rest. An absolute path that exists is skipped.
bool has_rest_of(std::string relative, const std::set<std::string>& words) {
  while (relative.starts_with("../")) {
    relative.erase(0, 3);
  }
  return std::ranges::any_of(words, [&](const std::string& word) {
    return contains_components(word, relative) && !(word.starts_with('/') && is_present(word));
  });
}

/// Returns the first path that a binary seems to look for, and that flattening would break.
std::optional<BrokenPath> broken_path_in(const Plan& plan, std::size_t file,
                                         const std::vector<MovedPath>& all_moved) {
  const Binary& binary = *plan.origins[file].binary;
  const Path folder = real_folder_of(plan.origins[file]);
  const std::set<std::string> words = path_strings(plan.origins[file].bytes, binary);
  const bool knows_its_folder = calls_dladdr(binary) || binary.is_program;
  for (const MovedPath& moved : all_moved) {
    const std::string relative = text_of(moved.path.lexically_relative(folder));
    if (relative == "." || relative == moved.flat_name ||
        (moved.holds_plugins && !binary.calls_dlopen)) {
      continue;
    }
    if (std::ranges::any_of(
            words, [&](const auto& word) { return contains_components(word, relative); })) {
      return BrokenPath{file, relative, moved, knows_its_folder};
    }
    const bool may_scan_for_plugins =
        moved.holds_plugins && !relative.starts_with("..") && calls_dladdr(binary);
    if (may_scan_for_plugins || (knows_its_folder && has_rest_of(relative, words))) {
      return BrokenPath{file, relative, moved, false};
    }
  }
  const std::string relative = calls_dladdr(binary) ? path_to_unpacked_file(folder, words) : "";
  if (relative.empty()) {
    return std::nullopt;
  }
  return BrokenPath{file, relative, {(folder / relative).lexically_normal(), ""}, true};
}

std::vector<BrokenPath> paths_broken_by_flattening(const Plan& plan) {
  const std::vector<MovedPath> moved = moved_by_flattening(plan);
  std::vector<BrokenPath> broken;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    if (!origin.is_input || (moved.empty() && !calls_dladdr(*origin.binary))) {
      continue;
    }
    if (auto path = broken_path_in(plan, file, moved)) {
      broken.push_back(std::move(*path));
    }
  }
  return broken;
}

/// Returns the innermost folder that holds both a file and the path that it looks for.
Path common_folder(const Plan& plan, const BrokenPath& broken) {
  Path folder = real_folder_of(plan.origins[broken.file]);
  while (!is_within(broken.target.path, folder) && folder.has_relative_path()) {
    folder = folder.parent_path();
  }
  return folder;
}

}  // namespace

Path prefix_for_relative_paths(const Plan& plan) {
  Path outermost;
  for (const BrokenPath& broken : paths_broken_by_flattening(plan)) {
    const Path prefix = common_folder(plan, broken);
    if (outermost.empty() || is_within(outermost, prefix)) {
      outermost = prefix;
    }
    if (!broken.is_certain || !is_within(prefix, outermost)) {
      return {};
    }
  }
  return is_system_prefix(outermost, Sysroot(plan.contents.sysroot)) ? Path() : outermost;
}

void check_flattening(const Plan& plan, Diagnostics& diagnostics) {
  for (const BrokenPath& broken : paths_broken_by_flattening(plan)) {
    std::string result = "its plug-ins lie beside it";
    std::string flags = "--prefix " + shown(common_folder(plan, broken));
    if (!broken.target.flat_name.empty()) {
      result = "that lies beside it, as " + printable(broken.target.flat_name);
    } else if (!broken.target.holds_plugins) {
      result = "there is nothing above it";
      flags += " --data " + shown(broken.target.path);
    }
    diagnostics.warning(
        plan.about(broken.file) + "seems to look for " + printable(broken.relative) +
        " from its own folder, a layout that flattening breaks" + detail("in the bundle", result) +
        detail("fix", "keep the layout with " + flags));
  }
}

}  // namespace nb::pack
