#include "recipe/recipe.hpp"

#include <algorithm>
#include <regex>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/layout.hpp"
#include "format/platform.hpp"
#include "util/glob.hpp"

namespace nb::pack {
namespace {

template <typename Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

template <typename Value>
void default_to(Value& value, const Value& fallback) {
  if (value == Value{}) {
    value = fallback;
  }
}

/// Expands the globs and splits the comma-separated lists that were given on the command line.
void expand_flags(Recipe& recipe) {
  for (auto* paths :
       {&recipe.common.inputs, &recipe.common.data, &recipe.common.programs, &recipe.licenses}) {
    *paths = with_globs_expanded(*paths, &recipe.common.searched_folders);
  }
  for (auto* lists : {&recipe.common.system, &recipe.common.exclude}) {
    for (const std::string& list : std::exchange(*lists, {})) {
      append(*lists, globs_in(list));
    }
  }
  for (auto* globs : {&recipe.common.keep, &recipe.common.global, &recipe.common.on_demand,
                      &recipe.common.exclude}) {
    for (std::string& glob : *globs) {
      glob = text_of(glob);  // On Windows, this turns backslashes into slashes.
    }
  }
}

/// Merges a configuration file into the settings from the flags. The flags take precedence.
void add_config(Recipe& recipe, const Recipe& config) {
  append(recipe.licenses, config.licenses);
  std::sort(recipe.licenses.begin(), recipe.licenses.end());
  default_to(recipe.output, config.output);
  default_to(recipe.sbom, config.sbom);
  default_to(recipe.fast, config.fast);
  default_to(recipe.strip, config.strip);
  default_to(recipe.name, config.name);
  default_to(recipe.version, config.version);
  default_to(recipe.description, config.description);
  default_to(recipe.platforms, config.platforms);
  default_to(recipe.level, config.level);
  default_to(recipe.glibc, config.glibc);
  default_to(recipe.isolate, config.isolate);
  default_to(recipe.clear_execstack, config.clear_execstack);
  default_to(recipe.no_repair, config.no_repair);
  default_to(recipe.strict, config.strict);
  recipe.variants = config.variants;
  for (VariantRecipe& variant : recipe.variants) {
    // A variant's own settings override the common ones, which the flags are stored in. So that the
    // flags still win, each variant takes their single values and table entries first.
    Contents contents;
    contents.take_defaults_from(recipe.common);
    contents.add(variant.contents);
    variant.contents = std::move(contents);
  }
  recipe.common.add(config.common);
}

/// Derives the bundle's name, and a NuGet package's metadata, from the name of the output.
void name_after_output(Recipe& recipe) {
  if (recipe.output.empty()) {
    throw UsageError("there is no output: give -o OUT");
  }
  if (is_package_name(recipe.output)) {
    recipe.package = describe_package(recipe.output, recipe.version, recipe.description);
    default_to(recipe.name, lower_case(recipe.package->id));
    recipe.version = recipe.package->version;
  }
  if (recipe.name.empty()) {
    if (!is_archive_name(recipe.output)) {
      throw UsageError(shown(recipe.output) + " is taken for a folder, so --name must be given" +
                       detail("or", "end the output in .nbundle, .jar or .nupkg"));
    }
    recipe.name = lower_case(text_of(recipe.output.stem()));
  }
  if (!is_valid_name(recipe.name)) {
    throw UsageError(in_quotes(recipe.name) + " cannot name a bundle" +
                     detail("fix", "give --name, with " + std::string(name_rule)));
  }
}

}  // namespace

Alias::Alias(const std::string& flag) : name(flag.substr(0, flag.find('='))) {
  file = flag.substr(std::min(flag.size(), name.size() + 1));
  if (name.empty() || file.empty()) {
    throw UsageError("--alias takes NAME=FILE, not " + in_quotes(flag));
  }
}

void Contents::add(const Contents& more) {
  append(inputs, more.inputs);
  append(library_path, more.library_path);
  append(data, more.data);
  append(plugins, more.plugins);
  append(aliases, more.aliases);
  append(system, more.system);
  append(system_search, more.system_search);
  append(keep, more.keep);
  append(programs, more.programs);
  append(global, more.global);
  append(on_demand, more.on_demand);
  append(exclude, more.exclude);
  append(searched_folders, more.searched_folders);
  take_defaults_from(more);
}

void Contents::take_defaults_from(const Contents& more) {
  default_to(prefix, more.prefix);
  default_to(sysroot, more.sysroot);
  environment.insert(more.environment.begin(), more.environment.end());
  properties.insert(more.properties.begin(), more.properties.end());
  sign_commands.insert(more.sign_commands.begin(), more.sign_commands.end());
}

std::optional<std::string> variable_problem(const std::string& name, const std::string& value,
                                            VariableKind kind) {
  if (value.find('\0') != std::string::npos) {
    return "the value of " + in_quotes(name) + " has a NUL";
  }
  // These are probably misspellings of ${BUNDLE}. Any other text with a dollar sign is left alone.
  static const std::regex near_miss(R"(\$BUNDLE\b|\$\(BUNDLE\)|%BUNDLE%|\$\{[Bb]undle\})");
  if (std::smatch found; std::regex_search(value, found, near_miss)) {
    return "the value of " + in_quotes(name) + " has " + found.str() +
           detail("fix", "write " + std::string(directory_placeholder) + " for the directory");
  }
  return variable_name_problem(name, kind);
}

Recipe complete_recipe(Recipe flags, const Recipe& config) {
  Recipe recipe = std::move(flags);
  expand_flags(recipe);
  add_config(recipe, config);
  name_after_output(recipe);
  if (recipe.variants.empty()) {
    if (recipe.common.inputs.empty() && recipe.common.programs.empty()) {
      throw UsageError(
          "there are no inputs: name libraries, folders or archives, or give -c nbpack.toml");
    }
    recipe.variants.push_back({std::string(default_variant_name), {}, {}});
  }
  return recipe;
}

std::string platform_problem(const std::string& platform) {
  const std::vector<std::string> known = known_platforms();
  if (std::find(known.begin(), known.end(), platform) != known.end()) {
    return "";
  }
  return in_quotes(platform) +
         " is not a platform. They look like linux-x64, linux-musl-x64, win-x64 and osx-arm64";
}

std::string glibc_problem(const std::string& version) {
  if (version.starts_with("2.") && !version_numbers(version).empty()) {
    return "";
  }
  return in_quotes(version) + " is not a version of glibc. They look like 2.28";
}

void require_platforms(const std::vector<std::string>& wanted, const std::set<std::string>& found,
                       Diagnostics& diagnostics) {
  for (const std::string& platform : wanted) {
    if (!found.contains(platform)) {
      diagnostics.error("no input is for --platform " + platform +
                        detail("found", joined({found.begin(), found.end()})));
    }
  }
}

bool is_archive_name(const Path& output) {
  const std::string extension = lower_case(text_of(output.extension()));
  return extension == ".nbundle" || extension == ".jar" || extension == ".nupkg";
}

}  // namespace nb::pack
