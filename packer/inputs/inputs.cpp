#include "inputs/inputs.hpp"

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "plan/exclude.hpp"
#include "search/sysroot.hpp"
#include "util/glob.hpp"
#include "util/whole_file.hpp"

namespace nb::pack {
namespace {

/// Returns the last part of a folder's path as the user wrote it. It is empty for "." and "..".
Path given_name(const Path& folder) {
  const Path name = normalized(folder).filename();
  return name == "." || name == ".." ? Path() : name;
}

/// Returns "lib/libfoo.so" for "sdk/lib/libfoo.so".
Path with_its_folder(const Path& file) { return given_name(file.parent_path()) / file.filename(); }

/// Recognises an unstripped copy for debuggers, such as libfoo.so.debug beside libfoo.so.
bool is_debuggers_copy(const Path& path) {
  const Path folder = path.parent_path();
  const Path extension = path.extension();
  const bool is_marked = extension == ".debug" || extension == ".dbg" || extension == ".sym";
  const Path name = is_marked ? path.stem() : path.filename();
  return folder.filename() == ".debug" ? is_present(folder.parent_path() / name)
                                       : is_marked && is_present(folder / name);
}

/// Collects the inputs of one variant, for all platforms.
class InputFinder {
 public:
  InputFinder(const Contents& contents, FileCache& files, Diagnostics& diagnostics)
      : contents_(contents), sysroot_(contents.sysroot), files_(files), diagnostics_(diagnostics) {}

  [[nodiscard]] const std::vector<Input>& inputs() const { return inputs_; }

  void add_libraries(const std::vector<Path>& paths) {
    const std::size_t known = inputs_.size();
    std::vector<Path> without_libraries;
    for (const Path& path : paths) {
      if (is_excluded(contents_.exclude, path)) {
        continue;
      }
      if (!is_folder(sysroot_.resolved(path))) {
        add_file(sysroot_.with_folder_resolved(path), true);
      } else if (!add_folder(sysroot_.resolved(path))) {
        without_libraries.push_back(path);
      }
    }
    if (inputs_.size() > known) {  // otherwise the caller reports an error
      for (const Path& folder : without_libraries) {
        diagnostics_.warning(shown(folder) +
                             ": holds no shared library for Linux, Windows or macOS");
      }
    }
  }

  /// Makes plug-ins of the libraries that `pattern` matches, and returns whether there are any.
  bool add_plugins(const PluginPattern& pattern) {
    const std::string& glob = pattern.glob;
    const auto matches = [&](const Input& input) {
      const std::string name = text_of(input.path.filename());
      const std::string path = text_of(input.path);
      return name == glob || matches_glob(glob, name) ||
             (contains(glob, "/") && (matches_glob(glob, path) || matches_glob("*/" + glob, path)));
    };
    if (mark_plugins(matches)) {
      return true;
    }
    // No input matches, so look for the pattern on disk. A file that is found there may already be
    // an input under another path, so mark every input with the same real path.
    const std::set<Path> added = add_matching_files(pattern);
    return mark_plugins(
        [&](const Input& input) { return added.contains(canonical_path(input.path)); });
  }

  void add_programs(const Path& given) {
    bool found = is_excluded(contents_.exclude, given);
    for (const Path& path : files_not_excluded(contents_.exclude, given)) {
      const ParsedFile& parsed = files_.read_as_program(sysroot_.resolved(path));
      add_binaries(path, parsed, true);
      found = found || !parsed.binaries.empty() || is_script(path);
    }
    if (found) {
      return;
    }
    const ParsedFile& parsed = files_.read_as_program(given);
    if (is_folder(given)) {
      diagnostics_.error(shown(given) + ": holds no program for Linux, Windows or macOS");
    } else if (!parsed.foreign.empty()) {
      diagnostics_.error(shown(given) + ": is built for " + parsed.foreign +
                         detail("fix", "to ship it as it is, use --data"));
    } else {
      diagnostics_.error(shown(given) + ": " + parsed.problem + detail("fix", parsed.fix));
    }
  }

  void note_passed_over() const {
    for (const auto& [reason, paths] : passed_over_) {
      const std::vector<std::string> others(paths.begin() + 1, paths.end());
      diagnostics_.note(printable(paths.front()) + ": passed over: it " + reason +
                        (others.empty() ? "" : detail("also", first_few(others))));
    }
  }

 private:
  /// Returns whether the folder holds a library.
  bool add_folder(const Path& folder) {
    const std::size_t known = inputs_.size();
    for (const Path& file : files_not_excluded(contents_.exclude, folder)) {
      // macOS leaves "._name" metadata files beside the files that it copies to other file systems.
      if (!text_of(file.filename()).starts_with("._")) {
        add_file(file, false);
      }
    }
    for (Input& added : std::span(inputs_).subspan(known)) {
      added.short_path = given_name(folder) / added.path.lexically_relative(folder);
    }
    return inputs_.size() > known;
  }

  void add_file(const Path& path, bool named) {
    const ParsedFile& parsed = files_.read(sysroot_.resolved(path));
    if (!named && !parsed.binaries.empty() && is_debuggers_copy(path)) {
      passed_over_["is a copy with debug information"].push_back(text_of(path));
      return;
    }
    add_binaries(path, parsed, named);
    const bool seems_library = is_named_like_a_library(text_of(path.filename()));
    if (!parsed.foreign.empty() && named) {
      diagnostics_.warning(shown(path) + ": passed over: it is built for " + parsed.foreign);
    } else if (!parsed.foreign.empty()) {
      passed_over_["is built for " + parsed.foreign].push_back(text_of(path));
    } else if (parsed.is_skippable && !named && seems_library) {
      passed_over_[parsed.problem].push_back(text_of(path));
    } else if (!parsed.problem.empty() && (named || seems_library)) {
      diagnostics_.error(
          shown(path) + ": " + parsed.problem + detail("fix", parsed.fix) +
          (named ? ""
                 : detail("or", "pass it over with --exclude " + shown(with_its_folder(path)))));
    }
  }

  void add_binaries(const Path& path, const ParsedFile& parsed, bool named) {
    for (const Binary& binary : parsed.binaries) {
      inputs_.push_back({path, &binary, named, false, with_its_folder(path)});
    }
  }

  /// Expands a pattern from its base, the prefix and each input's folder, and adds the libraries
  /// that it matches. Returns their real paths.
  std::set<Path> add_matching_files(const PluginPattern& pattern) {
    std::set<Path> places{pattern.base, contents_.prefix.empty() ? pattern.base : contents_.prefix};
    for (const Input& input : inputs_) {
      places.insert(input.path.parent_path());
    }
    const std::size_t known = inputs_.size();
    for (const Path& place : places) {
      for (const Path& path : expand_glob(place, pattern.glob)) {
        if (is_folder(path)) {
          add_folder(path);
        } else if (!is_excluded(contents_.exclude, path)) {
          add_file(path, false);
        }
      }
    }
    std::set<Path> added;
    for (const Input& input : std::span(inputs_).subspan(known)) {
      added.insert(canonical_path(input.path));
    }
    return added;
  }

  bool mark_plugins(const std::function<bool(const Input&)>& is_plugin) {
    bool found = false;
    for (Input& input : inputs_) {
      if (is_plugin(input)) {
        input.plugin = found = true;
      }
    }
    return found;
  }

  const Contents& contents_;
  const Sysroot sysroot_;
  FileCache& files_;
  Diagnostics& diagnostics_;
  std::vector<Input> inputs_;
  /// The paths of the skipped files, keyed by the reason.
  std::map<std::string, std::vector<std::string>> passed_over_;
};

/// An ELF library that imports no C library could be for glibc or musl. This class decides by its
/// imports, then by the libraries beside it, then by --platform, and otherwise assumes glibc.
class PlatformChooser {
 public:
  PlatformChooser(const std::vector<Input>& inputs, const Recipe& recipe, FileCache& files)
      : wanted_(recipe.platforms.begin(), recipe.platforms.end()), files_(files) {
    for (const Input& input : inputs) {
      if (input.binary->elf && input.binary->elf->libc_is_known) {
        by_folder_[input.path.parent_path()].insert(input.binary->platform);
      }
    }
  }

  std::string platform_of(const Input& input) {
    const Binary& binary = *input.binary;
    std::set<const Binary*> seen;
    std::string platform = search_imports(binary, input.path.parent_path(), seen);
    if (!platform.empty()) {
      return platform;
    }
    for (const Binary* searched : seen) {
      by_imports_.emplace(searched, "");
    }
    for (std::set<std::string> candidates : {by_folder_[input.path.parent_path()], wanted_}) {
      std::erase_if(candidates, [&](const std::string& each) { return !binary.fits(each); });
      if (!candidates.empty()) {
        return candidates.size() == 1 ? *candidates.begin() : binary.platform;
      }
    }
    return binary.platform;
  }

 private:
  /// Searches `binary` and its imports in `folder` for a library that is known to use glibc or
  /// musl, and returns that library's platform. Returns "" if there is none.
  std::string search_imports(const Binary& binary, const Path& folder,
                             std::set<const Binary*>& seen) {
    if (!binary.elf || binary.elf->libc_is_known) {
      return binary.platform;
    }
    if (by_imports_.contains(&binary)) {
      return by_imports_.at(&binary);
    }
    if (!seen.insert(&binary).second) {
      return "";
    }
    for (const Import& import : binary.imports) {
      for (const Binary& dependency : files_.read(folder / import.name).binaries) {
        const std::string platform = search_imports(dependency, folder, seen);
        if (binary.fits(platform)) {
          return by_imports_[&binary] = platform;
        }
      }
    }
    return "";
  }

  std::set<std::string> wanted_;
  FileCache& files_;
  std::map<Path, std::set<std::string>> by_folder_;
  /// Caches the results of search_imports.
  std::map<const Binary*, std::string> by_imports_;
};

/// What the variants of a build have matched so far, to report the flags that none of them used.
struct FlagUse {
  std::map<std::string, bool> plugin_globs;
  std::set<std::string> platforms;
};

/// Returns a variant's inputs by platform. If it has inputs of its own, the result has only their
/// platforms, even if the common inputs cover more.
std::map<std::string, std::vector<Input>> find_inputs(const VariantRecipe& variant,
                                                      const Contents& contents,
                                                      const Recipe& recipe, FileCache& files,
                                                      FlagUse& used, Diagnostics& diagnostics) {
  InputFinder finder(contents, files, diagnostics);
  const std::vector<Input>& inputs = finder.inputs();
  finder.add_libraries(variant.contents.inputs);
  const std::size_t own_count = inputs.size();
  finder.add_libraries(recipe.common.inputs);
  for (const PluginPattern& pattern : contents.plugins) {
    used.plugin_globs[pattern.glob] |= finder.add_plugins(pattern);
  }
  for (const Path& program : contents.programs) {
    finder.add_programs(program);
  }
  finder.note_passed_over();
  const bool has_own = !variant.contents.inputs.empty();
  if ((has_own ? own_count : inputs.size()) == 0 && !diagnostics.has_errors()) {
    diagnostics.error(
        (variant.name == default_variant_name ? "" : "variant " + in_quotes(variant.name) + ": ") +
        "the inputs hold no shared library for Linux, Windows or macOS");
  }

  PlatformChooser chooser(inputs, recipe, files);
  std::map<std::string, std::vector<Input>> by_platform;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::string platform = chooser.platform_of(inputs[i]);
    used.platforms.insert(platform);
    const bool is_wanted =
        recipe.platforms.empty() || std::ranges::count(recipe.platforms, platform) > 0;
    if (is_wanted && (!has_own || i < own_count || by_platform.contains(platform))) {
      by_platform[platform].push_back(inputs[i]);
    }
  }
  return by_platform;
}

}  // namespace

std::vector<EmptyPlan> start_plans(const Recipe& recipe, FileCache& files,
                                   Diagnostics& diagnostics) {
  std::vector<EmptyPlan> plans;
  FlagUse used;
  for (const VariantRecipe& variant : recipe.variants) {
    Plan plan{"", variant.contents, {}, {}};
    plan.contents.add(recipe.common);
    plan.variant.name = variant.name;
    plan.variant.requirements = variant.requirements;
    plan.variant.isolate = recipe.isolate;
    plan.variant.system_search = plan.contents.system_search;
    plan.variant.environment = plan.contents.environment;
    plan.variant.properties = plan.contents.properties;
    for (auto& [platform, inputs] :
         find_inputs(variant, plan.contents, recipe, files, used, diagnostics)) {
      plan.platform = platform;
      choose_arm_builds(inputs, diagnostics);
      const std::vector<EmptyPlan> levels = split_by_cpu_level({plan, inputs}, diagnostics);
      plans.insert(plans.end(), levels.begin(), levels.end());
    }
  }
  for (const auto& [glob, matched] : used.plugin_globs) {
    if (!matched) {
      diagnostics.error("--plugin " + in_quotes(glob) + " matches no library" +
                        detail("fix", "give the file name of an input, or a path"));
    }
  }
  if (!used.platforms.empty()) {
    require_platforms(recipe.platforms, used.platforms, diagnostics);
  }
  return plans;
}

bool is_script(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && read_start(path, 2) == "#!";
}

}  // namespace nb::pack
