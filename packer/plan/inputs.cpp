#include "plan/inputs.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "plan/programs.hpp"
#include "read/glob.hpp"

namespace nb::pack {
namespace {

/// The platform of the first library among `binary` and its imports in `folder` that names a libc.
std::string platform_by_imports(const Binary& binary, const Path& folder, Files& files,
                                std::set<std::string>& seen) {
  if (!binary.elf || binary.elf->names_its_libc) {
    return binary.platform;
  }
  for (const Import& import : binary.imports) {
    if (!seen.insert(import.name).second) {
      continue;
    }
    for (const Binary& dependency : files.read(folder / import.name).binaries) {
      std::string platform = platform_by_imports(dependency, folder, files, seen);
      if (binary.fits(platform)) {
        return platform;
      }
    }
  }
  return "";
}

template <typename List>
bool has(const List& list, const std::string& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

}  // namespace

InputsByPlatform InputFinder::find(const VariantRecipe& variant) {
  std::vector<Input> inputs = libraries_in(variant.contents.inputs);
  const std::size_t own_count = inputs.size();
  for (Input& input : libraries_in(recipe_.common.inputs)) {
    inputs.push_back(std::move(input));
  }
  for (const Contents* contents : {&variant.contents, &recipe_.common}) {
    for (const PluginPattern& pattern : contents->plugins) {
      add_plugins(pattern,
                  variant.contents.prefix.empty() ? recipe_.common.prefix : variant.contents.prefix,
                  inputs);
    }
  }
  for (const Contents* contents : {&variant.contents, &recipe_.common}) {
    for (Input& program : programs_in(contents->programs, files_, diagnostics_)) {
      inputs.push_back(std::move(program));
    }
  }
  const bool lacks_own = own_count == 0 && !variant.contents.inputs.empty();
  if ((inputs.empty() || lacks_own) && !diagnostics_.has_errors()) {
    diagnostics_.error(
        (variant.name == default_variant_name ? "" : "variant " + in_quotes(variant.name) + ": ") +
        "the inputs hold no shared library for Linux, Windows or macOS");
  }

  InputsByPlatform by_platform;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::string platform = platform_of(inputs[i], inputs);
    platforms_seen_.insert(platform);
    if ((recipe_.platforms.empty() || has(recipe_.platforms, platform)) &&
        (i < own_count || variant.contents.inputs.empty() || by_platform.contains(platform))) {
      by_platform[platform].push_back(inputs[i]);
    }
  }
  return by_platform;
}

void InputFinder::report_unused() {
  for (const auto& [glob, matched] : pattern_matched_) {
    if (!matched) {
      diagnostics_.error("--plugin " + in_quotes(glob) + " matches no library" +
                         detail("fix", "give the file name of an input, or a path"));
    }
  }
  if (!platforms_seen_.empty()) {
    require_platforms(recipe_.platforms, platforms_seen_, diagnostics_);
  }
}

std::vector<Input> InputFinder::libraries_in(const std::vector<Path>& paths) {
  std::vector<Input> inputs;
  std::vector<Path> barren;
  for (const Path& path : paths) {
    if (!is_folder(path)) {
      add_file(path, true, inputs);
      continue;
    }
    const std::size_t known = inputs.size();
    for (const Path& file : files_below(path)) {
      // macOS leaves "._name" files of metadata beside what it copies to other file systems.
      if (!text_of(file.filename()).starts_with("._")) {
        add_file(file, false, inputs);
      }
    }
    if (inputs.size() == known) {
      barren.push_back(path);
    }
  }
  if (!inputs.empty()) {  // else the caller has more to say
    for (const Path& folder : barren) {
      diagnostics_.warning(shown(folder) + ": holds no shared library for Linux, Windows or macOS");
    }
  }
  return inputs;
}

void InputFinder::add_file(const Path& path, bool named, std::vector<Input>& inputs) {
  const Reading& reading = files_.read(path);
  for (const Binary& binary : reading.binaries) {
    inputs.push_back({path, &binary, named, false});
  }
  if (!reading.foreign.empty()) {
    const std::string message = shown(path) + ": passed over: it is built for " + reading.foreign;
    if (named) {
      diagnostics_.warning(message);
    } else {
      diagnostics_.note(message);
    }
  } else if (!reading.problem.empty() &&
             (named || is_named_like_a_library(text_of(path.filename())))) {
    diagnostics_.error(shown(path) + ": " + reading.problem + detail("fix", reading.fix));
  }
}

void InputFinder::add_plugins(const PluginPattern& pattern, const Path& prefix,
                              std::vector<Input>& inputs) {
  const std::size_t known = inputs.size();
  bool matched = false;
  std::set<Path> places{pattern.base, prefix.empty() ? pattern.base : prefix};
  for (Input& input : inputs) {
    const std::string name = text_of(input.path.filename());
    if (name == pattern.glob || matches_glob(pattern.glob, name) ||
        (contains(pattern.glob, "/") && (matches_glob(pattern.glob, text_of(input.path)) ||
                                         matches_glob("*/" + pattern.glob, text_of(input.path))))) {
      input.plugin = matched = true;
    }
    places.insert(input.path.parent_path());
  }
  // A pattern that names no input brings in what it matches as a path, or beside the inputs.
  for (auto place = places.begin(); !matched && place != places.end(); ++place) {
    for (const Path& path : expand_glob(*place, pattern.glob)) {
      // A folder's libraries may be inputs already. They are then one, and a plug-in.
      for (const Path& file : is_folder(path) ? files_below(path) : std::vector{path}) {
        add_file(file, false, inputs);
      }
    }
  }
  for (Input& added : std::span(inputs).subspan(known)) {
    added.plugin = matched = true;
  }
  pattern_matched_[pattern.glob] |= matched;
}

/// An ELF library that imports no C library takes the one of its imports, else of its neighbours,
/// else of --platform, else glibc.
std::string InputFinder::platform_of(const Input& input, const std::vector<Input>& inputs) {
  const Binary& binary = *input.binary;
  std::set<std::string> seen;
  std::string platform = platform_by_imports(binary, input.path.parent_path(), files_, seen);
  if (!platform.empty()) {
    return platform;
  }
  std::set<std::string> candidates;
  for (const Input& other : inputs) {
    if (other.path.parent_path() == input.path.parent_path() &&
        binary.fits(other.binary->platform) && other.binary->elf->names_its_libc) {
      candidates.insert(other.binary->platform);
    }
  }
  if (candidates.empty()) {
    std::copy_if(recipe_.platforms.begin(), recipe_.platforms.end(),
                 std::inserter(candidates, candidates.end()),
                 [&](const std::string& wanted) { return binary.fits(wanted); });
  }
  return candidates.size() == 1 ? *candidates.begin() : binary.platform;
}

}  // namespace nb::pack
