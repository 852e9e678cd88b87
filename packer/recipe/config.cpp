// Reads nbpack.toml into a Recipe. Each mistake is reported with its line, and reading goes on.
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <set>

#include "archive/unpack_input.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "format/layout.hpp"
#include "os/cpu.hpp"
#include "recipe/recipe.hpp"
#include "util/glob.hpp"
#include "util/whole_file.hpp"

namespace nb::pack {
namespace {

constexpr const char* use_slashes = "write paths with forward slashes";

/// Returns what is wrong with a value, or "" if nothing is.
using Check = std::string (*)(const std::string& value);

/// Returns whether a path was written with backslashes. Inside double quotes, TOML turns some of
/// them into control characters, as in "dist\new".
bool had_backslashes(const std::string& path) {
  return contains(path, "\\") || printable(path) != path;
}

struct ConfigFile {
  Path path;
  bool is_named;  ///< See read_config.
  Diagnostics& diagnostics;
  std::vector<Path> searched_folders = {};

  /// `place` is a TOML node or a parse error.
  void complain(const auto& place, const std::string& problem) const {
    diagnostics.error(shown(path) + ':' + std::to_string(place.source().begin.line) + ": " +
                      problem);
  }
};

/// Reads typed values from one TOML table. An absent key gives an empty value. The table remembers
/// which keys were asked for, so that it can report the others as unknown.
struct Table {
  const toml::table& table;
  ConfigFile& file;
  std::set<std::string> known_keys = {};

  const toml::node* find(const std::string& key) {
    known_keys.insert(key);
    return table.get(key);
  }

  /// A value of another type is reported, and gives null.
  template <typename Type>
  auto get(const std::string& key, const char* expected) {
    const toml::node* node = find(key);
    if (node != nullptr && !node->is<Type>()) {
      file.complain(*node, key + " must be " + expected);
    }
    return node == nullptr ? nullptr : node->as<Type>();
  }

  bool flag(const std::string& key) {
    const auto* value = get<bool>(key, "true or false, without quotes");
    return value != nullptr && value->get();
  }

  [[nodiscard]] std::string checked(const toml::value<std::string>& value, Check check) const {
    if (const std::string problem = check == nullptr ? "" : check(value.get()); !problem.empty()) {
      file.complain(value, problem);
    }
    return value.get();
  }

  std::string text(const std::string& key, Check check = nullptr,
                   const char* expected = "text in quotes") {
    const auto* value = get<std::string>(key, expected);
    return value == nullptr ? "" : checked(*value, check);
  }

  /// Finds the strings of a list. A single string counts as a list of one.
  std::vector<const toml::value<std::string>*> items(const std::string& key) {
    std::vector<const toml::value<std::string>*> found;
    const auto add = [&](const toml::node& item) {
      const std::string value = item.value_exact<std::string>().value_or("");
      if (value.empty() || value.find('\0') != std::string::npos) {
        file.complain(item, key + " must be a list of texts in quotes, none of them empty");
      } else {
        found.push_back(item.as_string());
      }
    };
    if (const toml::node* node = find(key); node != nullptr && node->is_array()) {
      std::for_each(node->as_array()->begin(), node->as_array()->end(), add);
    } else if (node != nullptr) {
      add(*node);
    }
    return found;
  }

  std::vector<std::string> texts(const std::string& key, Check check = nullptr) {
    std::vector<std::string> values;
    for (const auto* item : items(key)) {
      values.push_back(checked(*item, check));
    }
    return values;
  }

  /// Reads paths or globs, relative to the TOML file's folder. Each must match something.
  std::vector<Path> existing_paths(const std::string& key) {
    const Path folder = file.path.parent_path();
    std::vector<Path> paths;
    for (const auto* item : items(key)) {
      const Path path = folder / item->get();
      const std::vector<Path> matches =
          is_present(path) || path_in_archive(path)
              ? std::vector{path}
              : expand_glob(folder, item->get(), &file.searched_folders);
      if (matches.empty()) {
        const char* fix = had_backslashes(item->get())
                              ? use_slashes
                              : "give a path relative to this file's folder";
        file.complain(*item, shown(path) + " does not exist" + detail("fix", fix));
      }
      paths.insert(paths.end(), matches.begin(), matches.end());
    }
    return paths;
  }

  /// Reads a path, or a glob that has exactly one match.
  Path existing_path(const std::string& key) {
    const std::vector<Path> paths = text(key).empty() ? std::vector<Path>() : existing_paths(key);
    if (paths.size() > 1) {
      file.complain(*find(key), key + " matches both " + shown(paths[0]) + " and " +
                                    shown(paths[1]) + detail("fix", "name one folder"));
    }
    return paths.empty() ? Path() : paths.front();
  }

  /// Reads a path that need not exist yet.
  Path new_path(const std::string& key) {
    const std::string path = text(key);
    if (had_backslashes(path)) {
      file.complain(*find(key), key + " has a backslash" + detail("fix", use_slashes));
    }
    return path.empty() ? Path() : file.path.parent_path() / path;
  }

  void reject_unknown_keys() const {
    for (const auto& [key, node] : table) {
      if (!known_keys.contains(std::string(key.str()))) {
        file.complain(node, "unknown key " + in_quotes(key.str()) +
                                detail("known", joined({known_keys.begin(), known_keys.end()})));
      }
    }
  }
};

/// Returns the manifest's name for a CPU feature, which the user may spell as /proc/cpuinfo does.
std::string feature_named(const std::string& text) {
  static const std::map<std::string, std::string> spellings{
      {"pni", "sse3"},      {"pclmulqdq", "pclmul"}, {"sha_ni", "sha"},   {"asimd", "neon"},
      {"atomics", "lse"},   {"fphp", "fp16"},        {"asimdhp", "fp16"}, {"asimddp", "dotprod"},
      {"sse4_1", "sse4.1"}, {"sse4_2", "sse4.2"}};
  std::string name = lower_case(text);
  if (name.starts_with("avx")) {
    std::erase(name, '_');  // as in avx512_vnni
  }
  return spellings.contains(name) ? spellings.at(name) : name;
}

std::string feature_problem(const std::string& text) {
  std::set<std::string> known(os::x86_features.begin(), os::x86_features.end());
  for (const std::string_view feature : os::arm_features) {
    known.emplace(feature);
  }
  return known.contains(feature_named(text))
             ? ""
             : "unknown CPU feature " + in_quotes(text) +
                   detail("known", joined({known.begin(), known.end()}));
}

std::string cuda_problem(const std::string& version) {
  return version_numbers(version).empty() ? "cuda must be a version, such as \"12.0\"" : "";
}

std::string bundle_name_problem(const std::string& name) {
  return name.empty() || is_valid_name(name)
             ? ""
             : in_quotes(name) + " is not a name: use " + std::string(name_rule);
}

/// Java properties have dots in their names, and TOML reads a.b = "c" as nested tables. This joins
/// such names again.
void add_variables(const ConfigFile& file, const toml::table& table, const std::string& prefix,
                   VariableKind kind, Variables& variables) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    const std::optional<std::string> value = node.value_exact<std::string>();
    if (node.is_table() && kind == VariableKind::property) {
      add_variables(file, *node.as_table(), name + '.', kind, variables);
    } else if (!value) {
      file.complain(node, "the value of " + in_quotes(name) + " must be text in quotes");
    } else if (const auto problem = variable_problem(name, *value, kind)) {
      file.complain(node, *problem);
    } else if (!variables.emplace(name, *value).second) {
      file.complain(node, in_quotes(name) + " is given twice");
    }
  }
}

Variables read_variables(Table& table, const std::string& key, VariableKind kind) {
  Variables variables;
  if (const auto* given = table.get<toml::table>(key, "a table: { NAME = \"value\" }")) {
    add_variables(table.file, *given, "", kind, variables);
  }
  return variables;
}

/// Reads sign_command, which is one command for both Windows and macOS, or a table of one for each.
SignCommands read_sign_commands(const ConfigFile& file, const toml::node& node) {
  if (!file.is_named) {
    file.complain(node, "sign_command runs a program, so this file must be named" +
                            detail("fix", "give -c nbpack.toml, or set the plug-in's config"));
  }
  SignCommands commands;
  const auto add = [&](const std::string& prefix, const toml::node& value) {
    try {
      if (!value.is_string()) {
        throw UsageError(R"(sign_command must be text in quotes, or { win = "...", osx = "..." })");
      }
      add_sign_command(commands, prefix + value.as_string()->get(), file.path.parent_path());
    } catch (const UsageError& error) {
      file.complain(value, error.what());
    }
  };
  if (node.is_table()) {
    for (const auto& [system, value] : *node.as_table()) {
      add(std::string(system.str()) + '=', value);
    }
  } else {
    add("", node);
  }
  return commands;
}

Contents read_contents(Table& table) {
  Contents contents;
  contents.inputs = table.existing_paths("inputs");
  contents.library_path = table.existing_paths("library_path");
  contents.data = table.existing_paths("data");
  contents.system = table.texts("system");
  contents.system_search = table.texts("system_search");
  contents.keep = table.texts("keep");
  contents.programs = table.existing_paths("program");
  contents.global = table.texts("global");
  contents.on_demand = table.texts("on_demand");
  contents.exclude = table.texts("exclude");
  contents.environment = read_variables(table, "env", VariableKind::environment);
  contents.properties = read_variables(table, "property", VariableKind::property);
  if (const toml::node* node = table.find("sign_command")) {
    contents.sign_commands = read_sign_commands(table.file, *node);
  }
  contents.sysroot = table.existing_path("sysroot");
  contents.prefix = table.existing_path("prefix");
  for (const std::string& glob : table.texts("plugin")) {
    contents.plugins.emplace_back(glob, table.file.path.parent_path());
  }
  if (const auto* aliases = table.get<toml::table>("alias", "a table: { name = \"file\" }")) {
    for (const auto& alias : *aliases) {
      const std::string name(alias.first.str());
      for (const std::string& file : Table{*aliases, table.file}.texts(name)) {
        contents.aliases.emplace_back(name, file);
      }
    }
  }
  return contents;
}

Requirements read_requirements(Table& variant) {
  Requirements requirements;
  if (const auto* node = variant.get<toml::table>("requires", "a table: { cpu = [\"avx2\"] }")) {
    Table table{*node, variant.file};
    for (const std::string& feature : table.texts("cpu", feature_problem)) {
      requirements.cpu.push_back(feature_named(feature));
    }
    requirements.cuda = table.text("cuda", cuda_problem, "a version in quotes, such as \"12.0\"");
    table.reject_unknown_keys();
  }
  return requirements;
}

std::vector<VariantRecipe> read_variants(Table& top) {
  constexpr const char* form = "written as [[variant]], with two brackets";
  const auto* list = top.get<toml::array>("variant", form);
  if (list == nullptr) {
    return {};
  }
  std::vector<VariantRecipe> variants;
  std::set<std::string> names;
  for (const toml::node& node : *list) {
    if (!node.is_table()) {
      top.file.complain(node, std::string("variant must be ") + form);
      continue;
    }
    Table table{*node.as_table(), top.file};
    const std::string name = table.text("name", bundle_name_problem);
    variants.push_back({name, read_requirements(table), read_contents(table)});
    if (name.empty()) {
      top.file.complain(node, "this variant has no name");
    } else if (!names.insert(name).second) {
      top.file.complain(node, "there is already a variant named " + in_quotes(name));
    }
    table.reject_unknown_keys();
  }
  return variants;
}

Recipe read_recipe(Table table) {
  Recipe recipe;
  recipe.name = table.text("name", bundle_name_problem);
  recipe.version = table.text("version");
  recipe.description = table.text("description");
  recipe.output = table.new_path("output");
  recipe.platforms = table.texts("platform", platform_problem);
  if (const auto* level = table.get<std::int64_t>("level", "a number from 1 to 19")) {
    if (level->get() < lowest_level || level->get() > highest_level) {
      table.file.complain(*level, "level must be a number from 1 to 19");
    } else {
      recipe.level = static_cast<int>(level->get());
    }
  }
  recipe.glibc = table.text("glibc", glibc_problem, "a version in quotes");
  recipe.sbom = table.new_path("sbom");
  recipe.licenses = table.existing_paths("license");
  recipe.fast = table.flag("fast");
  recipe.strip = table.flag("strip");
  recipe.isolate = table.flag("isolate");
  recipe.clear_execstack = table.flag("clear_execstack");
  recipe.no_repair = table.flag("no_repair");
  recipe.strict = table.flag("strict");
  recipe.common = read_contents(table);
  recipe.variants = read_variants(table);
  recipe.common.searched_folders = table.file.searched_folders;
  table.reject_unknown_keys();
  return recipe;
}

}  // namespace

Recipe read_config(const Path& path, bool is_named, Diagnostics& diagnostics) {
  ConfigFile file{path, is_named, diagnostics};
  try {
    const toml::table root = toml::parse(read_whole_file(path));
    return read_recipe({root, file});
  } catch (const toml::parse_error& error) {
    std::string problem = printable(error.description());
    if (contains(problem, "utf-8")) {
      problem += detail("fix", "save the file as UTF-8");
    } else if (contains(problem, "escape") || contains(problem, "unicode scalar")) {
      problem += detail("fix", use_slashes);
    }
    file.complain(error, problem);
    return {};
  }
}

}  // namespace nb::pack
