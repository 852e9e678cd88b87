// Handles inputs that hold several builds of one library for one platform, as published archives
// often do. Builds for different CPU levels are in cpu_levels.cpp.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "format/file_names.hpp"
#include "format/layout.hpp"
#include "inputs/inputs.hpp"
#include "util/glob.hpp"

namespace nb::pack {
namespace {

bool have_same_bytes(const std::vector<const Input*>& inputs, FileCache& files) {
  const auto bytes_of = [](const Input* input) {
    return Extent{input->path, input->binary->offset, input->binary->size};
  };
  return std::ranges::all_of(inputs, [&](const Input* input) {
    return files.same_bytes(bytes_of(inputs.front()), bytes_of(input));
  });
}

/// A JSON string is a TOML string too.
std::string toml_list(const std::set<std::string>& texts) {
  return nlohmann::json(texts).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// The `short_path` of each library in one folder.
using FolderOfLibraries = std::vector<Path>;
/// Folders of which only one can be packed, with the likeliest choice first. A folder that
/// conflicts with no other is alone in its list.
using Alternatives = std::vector<FolderOfLibraries>;

/// Groups the inputs' folders. Two are in one group if they hold different files under the same
/// name, or are connected through other such folders.
void add_alternatives(const EmptyPlan& start, FileCache& files, std::vector<Alternatives>& all) {
  const std::string& platform = start.plan.platform;
  std::map<std::string, std::vector<const Input*>> by_name;
  for (const Input& input : start.inputs) {
    by_name[file_name_key(text_of(input.path.filename()), platform)].push_back(&input);
  }
  // This is a union-find, in which the folders of a group have the same leader.
  std::map<Path, Path> leaders;
  const auto leader_of = [&](const Input& input) {
    Path folder = input.short_path.parent_path();
    while (leaders.try_emplace(folder, folder).first->second != folder) {
      folder = leaders.at(folder);
    }
    return folder;
  };
  for (const auto& [name, same_name] : by_name) {
    if (!have_same_bytes(same_name, files)) {
      const Path leader = leader_of(*same_name.front());
      for (const Input* input : same_name) {
        leaders.at(leader_of(*input)) = leader;
      }
    }
  }
  std::map<Path, std::map<Path, FolderOfLibraries>> groups;
  for (const Input& input : start.inputs) {
    groups[leader_of(input)][input.short_path.parent_path()].push_back(input.short_path);
  }
  for (const auto& [leader, folders] : groups) {
    Alternatives& alternatives = all.emplace_back();
    for (const auto& [folder, libraries] : folders) {
      alternatives.push_back(libraries);
    }
    // Prefer the folder that is named for the platform. A NuGet package may have linux-x64 beside
    // folders for particular distributions.
    std::stable_partition(alternatives.begin(), alternatives.end(),
                          [&](const FolderOfLibraries& libraries) {
                            return contains('/' + text_of(libraries.front()), '/' + platform + '/');
                          });
  }
}

/// Returns the fewest paths to exclude so that only number `choice` of each group is left.
std::set<std::string> exclusions_to_keep(std::size_t choice, const std::vector<Alternatives>& all) {
  std::set<std::string> needed_folders;
  std::vector<Path> dropped;
  for (Alternatives others : all) {
    const auto kept = others.begin() + std::min(choice, others.size() - 1);
    for (const std::string& folder : folders_above(text_of(kept->front()))) {
      needed_folders.insert(folder);
    }
    others.erase(kept);
    for (const FolderOfLibraries& libraries : others) {
      dropped.insert(dropped.end(), libraries.begin(), libraries.end());
    }
  }
  std::set<std::string> globs;
  for (const Path& path : dropped) {
    std::vector<std::string> places = folders_above(text_of(path));
    std::erase_if(places, [&](const std::string& place) { return needed_folders.contains(place); });
    globs.insert(literal_glob(places.empty() ? text_of(path) : places.front()));
  }
  return globs;
}

}  // namespace

void choose_arm_builds(std::vector<Input>& inputs, Diagnostics& diagnostics) {
  const auto arm_of = [](const Input& input) {
    return input.binary->elf ? input.binary->elf->arm.value_or(ArmBuild{}) : ArmBuild{};
  };
  std::set<Path> hard_float_names;
  for (const Input& input : inputs) {
    if (arm_of(input).hard_float) {
      hard_float_names.insert(input.path.filename());
    }
  }
  std::erase_if(inputs, [&](const Input& input) {
    if (hard_float_names.empty() || arm_of(input).hard_float) {
      return false;
    }
    const std::string reason =
        "is built for soft-float ARM (armel), and other inputs for hard-float (armhf)";
    if (!input.named) {
      diagnostics.note(shown(input.path) + ": passed over: it " + reason);
    } else if (hard_float_names.contains(input.path.filename())) {
      diagnostics.warning(shown(input.path) + ": passed over: it " + reason);
    } else {
      diagnostics.error(shown(input.path) + ": " + reason +
                        detail("fix", "name its hard-float build, or leave it out"));
    }
    return true;
  });
  std::map<Path, std::pair<std::uint64_t, Path>> oldest;
  for (const Input& input : inputs) {
    if (const std::pair build(arm_of(input).architecture, input.path); build.first != 0) {
      auto& known = oldest.emplace(input.path.filename(), build).first->second;
      known = std::min(known, build);
    }
  }
  std::erase_if(inputs, [&](const Input& input) {
    const auto best = oldest.find(input.path.filename());
    if (input.named || input.plugin || best == oldest.end() ||
        arm_of(input).architecture <= best->second.first) {
      return false;
    }
    diagnostics.note(shown(input.path) + ": passed over: another build runs on older ARM CPUs too" +
                     detail("packed", shown(best->second.second)));
    return true;
  });
}

void make_alternatives_plugins(std::vector<Input>& inputs, const OpenArchives& archives,
                               FileCache& files, Diagnostics& diagnostics) {
  std::map<std::string, std::vector<Input*>> by_soname;
  std::set<std::string> asked_for;
  for (Input& input : inputs) {
    if (!input.named && !input.binary->own_name.empty() && archives.holds(input.path)) {
      by_soname[leaf_of(input.binary->own_name)].push_back(&input);
    }
    asked_for.insert(text_of(input.path.filename()));
    for (const Import& import : input.binary->imports) {
      asked_for.insert(leaf_of(import.name));
    }
  }
  for (const auto& [soname, builds] : by_soname) {
    std::set<std::string> names;
    bool are_plugins = true;
    for (const Input* build : builds) {
      names.insert(text_of(build->path.filename()));
      are_plugins = are_plugins && build->plugin;
    }
    if (are_plugins || asked_for.contains(soname) || names.size() != builds.size() ||
        have_same_bytes({builds.begin(), builds.end()}, files)) {
      continue;
    }
    for (Input* build : builds) {
      build->plugin = true;
    }
    diagnostics.warning(shown(builds.front()->path) + ": it and others are builds of " +
                        printable(soname) + ", so each loads only when it is asked for by name" +
                        detail("builds", first_few({names.begin(), names.end()})) +
                        detail("fix", "say so with --plugin, or keep only one with --exclude"));
  }
}

void advise_on_conflicting_builds(const std::vector<EmptyPlan>& plans, const Recipe& recipe,
                                  FileCache& files, Diagnostics& diagnostics) {
  std::vector<Alternatives> all;
  for (const EmptyPlan& start : plans) {
    if (start.plan.contents.prefix.empty()) {
      add_alternatives(start, files, all);
    }
  }
  const auto most =
      std::ranges::max_element(all, {}, [](const Alternatives& each) { return each.size(); });
  if (most == all.end() || most->size() == 1 || recipe.variants.size() > 1 ||
      recipe.common.inputs.empty()) {
    return;
  }
  for (const std::string& glob : exclusions_to_keep(0, all)) {
    diagnostics.suggest("--exclude", glob);
  }
  std::set<std::string> inputs;
  for (const Path& input : recipe.common.inputs) {
    inputs.insert(diagnostics.as_shown(text_of(input)));
  }
  std::string text =
      "To keep each build as a variant, put this in nbpack.toml, best first, and say what each "
      "requires:\n\ninputs = " +
      toml_list(inputs) + '\n';
  std::set<std::string> names;
  for (std::size_t choice = 0; choice < most->size(); ++choice) {
    std::string name = lower_case(text_of(most->at(choice).front().parent_path().filename()));
    for (std::size_t number = choice + 1; !is_valid_name(name) || !names.insert(name).second;) {
      name = "build-" + std::to_string(number++);
    }
    text += "\n[[variant]]\nname = \"" + name +
            "\"\nexclude = " + toml_list(exclusions_to_keep(choice, all)) +
            "\nrequires = { cpu = [] }\n";
  }
  diagnostics.advise(text);
}

}  // namespace nb::pack
