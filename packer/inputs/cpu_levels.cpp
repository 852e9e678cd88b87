// Turns builds for several CPU levels into variants. A build's folder gives its level, as in avx2/
// or glibc-hwcaps/x86-64-v3/.
#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "format/file_names.hpp"
#include "format/platform.hpp"
#include "inputs/inputs.hpp"

namespace nb::pack {
namespace {

struct CpuLevel {
  std::string_view family;
  std::string_view name;
  /// The folder names that mean this level, in lower case and without '-', '_' and '.'.
  std::string_view folders;
  /// This level needs everything that the level `extends` needs, and also `features`.
  std::string_view extends;
  std::string_view features;
};

// The levels go from worst to best. Each requires every feature that such builds commonly use, not
// just the one in its name. Requiring too much costs a little speed, but too little causes a crash.
constexpr auto cpu_levels = std::to_array<CpuLevel>({
    {"", "baseline", "baseline generic x8664v1", "", ""},
    {"x86", "sse2", "sse2", "baseline", "sse2"},
    {"x86", "sse3", "sse3", "sse2", "sse3"},
    {"x86", "ssse3", "ssse3", "sse3", "ssse3"},
    {"x86", "sse4.1", "sse41", "ssse3", "sse4.1"},
    {"x86", "sse4.2", "sse4 sse42 nehalem", "sse4.1", "sse4.2 popcnt"},
    {"x86", "x86-64-v2", "x8664v2 x64v2 amd64v2", "sse4.2", ""},
    {"x86", "avx", "avx avx1 sandybridge", "x86-64-v2", "avx"},
    {"x86", "fma", "fma fma3", "avx", "fma"},
    {"x86", "avx2", "avx2 avx2fma haswell", "fma", "f16c bmi1 bmi2 avx2"},
    {"x86", "x86-64-v3", "x8664v3 x64v3 amd64v3", "avx2", ""},
    {"x86", "avxvnni", "avxvnni avx2vnni alderlake", "x86-64-v3", "avxvnni"},
    {"x86", "avx512", "avx512 avx512f avx512bw avx512skx skylakex", "x86-64-v3",
     "avx512f avx512dq avx512cd avx512bw avx512vl"},
    {"x86", "x86-64-v4", "x8664v4 x64v4 amd64v4", "avx512", ""},
    {"x86", "avx512vnni", "avx512vnni cascadelake", "x86-64-v4", "avx512vnni"},
    {"x86", "avx512vbmi", "avx512vbmi icelake", "avx512vnni", "avx512vbmi"},
    {"x86", "avx512bf16", "avx512bf16 cooperlake", "avx512vnni", "avx512bf16"},
    {"arm64", "neon", "neon", "baseline", "neon"},
    {"arm64", "dotprod", "dotprod", "neon", "crc32 lse fp16 dotprod"},
    {"arm64", "i8mm", "i8mm", "dotprod", "i8mm"},
    {"arm64", "sve", "sve", "neon", "crc32 lse fp16 sve"},
    {"arm64", "sve2", "sve2", "sve", "dotprod sve2"},
});

/// These folders hold a baseline build, and imply that the build beside them needs AVX or AVX2.
constexpr std::string_view folders_without_avx = "noavx nonavx noavx2 rosetta2";

/// Indices into `cpu_levels`, from worst to best.
using Levels = std::set<std::size_t>;

std::size_t level_named(std::string_view name) {
  return std::ranges::find(cpu_levels, name, &CpuLevel::name) - cpu_levels.begin();
}

/// Returns a level and every lower one whose builds its CPUs can run.
Levels levels_up_to(std::size_t level) {
  Levels levels{level};
  while (level != 0) {
    level = level_named(cpu_levels.at(level).extends);
    levels.insert(level);
  }
  return levels;
}

struct LeveledInput {
  Input input;
  /// The file name, and then the SONAME. Inputs that share either are builds of one library.
  std::vector<std::string> names;
  std::size_t level = 0;
  bool is_explicit = false;  ///< A folder names the level.
  bool without_avx = false;
  bool in_hwcaps = false;
};

/// Sets the level if the folder's name ends in that of a level, as "avx2" and "linux-avx2" do.
void read_level(const std::string& folder, std::string_view family, LeveledInput& leveled) {
  for (std::size_t start = 0; start != std::string::npos;
       start = folder.find_first_of("-_", start + 1)) {
    std::string word = ' ' + lower_case(folder.substr(start)) + ' ';
    std::erase_if(word, [](char c) { return c == '-' || c == '_' || c == '.'; });
    const auto is_among = [&](std::string_view words) {
      return contains(' ' + std::string(words) + ' ', word);
    };
    const bool without_avx = family == "x86" && is_among(folders_without_avx);
    for (std::size_t level = 0; level < cpu_levels.size(); ++level) {
      const CpuLevel& known = cpu_levels.at(level);
      if (without_avx || (is_among(known.folders) && (level == 0 || known.family == family))) {
        leveled.level = level;
        leveled.is_explicit = true;
        leveled.without_avx = without_avx;
        return;
      }
    }
  }
}

/// Reads an input's level from its folders, of which the innermost that names a level wins. In a
/// --prefix tree, a plug-in's folders count only under glibc-hwcaps.
LeveledInput with_level(const Input& input, const Plan& plan) {
  LeveledInput leveled{input, {file_name_key(text_of(input.path.filename()), plan.platform)}};
  if (!input.binary->own_name.empty()) {
    leveled.names.push_back(input.binary->own_name);
  }
  const std::string_view architecture = architecture_of(plan.platform);
  const bool ignores_folders = !plan.contents.prefix.empty() && input.plugin;
  for (const Path& folder : input.short_path.parent_path()) {
    if (folder == "glibc-hwcaps") {
      leveled.in_hwcaps = true;
      leveled.is_explicit = false;
    } else if (leveled.in_hwcaps || !ignores_folders) {
      read_level(text_of(folder), architecture == "x64" ? "x86" : architecture, leveled);
    }
  }
  return leveled;
}

/// Gives each input its level, and drops those in a glibc-hwcaps folder that names no known level.
std::vector<LeveledInput> with_levels(const EmptyPlan& whole, Diagnostics& diagnostics) {
  std::vector<LeveledInput> all;
  std::set<std::string> without_avx;
  for (const Input& input : whole.inputs) {
    const LeveledInput leveled = with_level(input, whole.plan);
    if (leveled.in_hwcaps && !leveled.is_explicit && !input.named) {
      diagnostics.note(shown(input.path.parent_path()) +
                       ": passed over: no variant can require this CPU level");
      continue;
    }
    all.push_back(leveled);
    if (leveled.without_avx) {
      without_avx.insert(leveled.names.front());
    }
  }
  for (LeveledInput& each : all) {
    if (!each.is_explicit && without_avx.contains(each.names.front())) {
      each.level = level_named("avx2");
    }
  }
  return all;
}

/// Maps each of the inputs' names to the levels for which that library is built.
using LevelsByName = std::map<std::string, Levels>;

/// Returns the levels that get a variant. It is empty if no split is needed.
Levels levels_to_pack(const std::vector<LeveledInput>& all, const LevelsByName& built_for) {
  Levels levels;
  for (const auto& [name, builds] : built_for) {
    if (builds.size() > 1) {
      levels.insert(builds.begin(), builds.end());
    }
  }
  const bool has_several_builds = !levels.empty();
  for (const LeveledInput& each : all) {
    if (each.level != 0 && (has_several_builds || each.in_hwcaps)) {
      levels.insert(each.level);
    }
  }
  return levels;
}

/// Returns the best build of each library that a level's CPUs can run, as glibc would choose.
std::vector<Input> inputs_for(std::size_t level, const std::vector<LeveledInput>& all,
                              const LevelsByName& built_for) {
  const Levels usable = levels_up_to(level);
  const auto is_usable = [&](std::size_t each) { return usable.contains(each); };
  std::vector<Input> inputs;
  for (const LeveledInput& each : all) {
    const auto has_better_build = [&](const std::string& name) {
      const Levels& builds = built_for.at(name);
      return std::any_of(builds.upper_bound(each.level), builds.end(), is_usable);
    };
    if (is_usable(each.level) && std::ranges::none_of(each.names, has_better_build)) {
      inputs.push_back(each.input);
    }
  }
  return inputs;
}

}  // namespace

void require_cpu_level(std::string_view level, Requirements& requirements) {
  for (const std::size_t each : levels_up_to(level_named(level))) {
    for (const std::string& feature : split(cpu_levels.at(each).features, ' ')) {
      if (!feature.empty() && std::ranges::count(requirements.cpu, feature) == 0) {
        requirements.cpu.push_back(feature);
      }
    }
  }
}

std::vector<EmptyPlan> split_by_cpu_level(EmptyPlan whole, Diagnostics& diagnostics) {
  const std::vector<LeveledInput> all = with_levels(whole, diagnostics);
  LevelsByName built_for;
  whole.inputs.clear();
  for (const LeveledInput& each : all) {
    whole.inputs.push_back(each.input);
    for (const std::string& name : each.names) {
      built_for[name].insert(each.level);
    }
  }
  const std::string& variant = whole.plan.variant.name;
  const std::string stem = variant == default_variant_name ? "" : variant + '-';
  std::vector<EmptyPlan> plans;
  for (const std::size_t level : levels_to_pack(all, built_for)) {
    Plan plan = whole.plan;
    plan.variant.name = stem + std::string(cpu_levels.at(level).name);
    require_cpu_level(cpu_levels.at(level).name, plan.variant.requirements);
    plans.insert(plans.begin(), {plan, inputs_for(level, all, built_for)});
  }
  return plans.empty() ? std::vector{whole} : plans;
}

}  // namespace nb::pack
