// Finds the libraries and programs among the paths that the user gave, and sorts them into plans:
// one for each variant, platform and CPU level.
#pragma once

#include <string_view>
#include <vector>

#include "inputs/archive_inputs.hpp"
#include "plan/plan.hpp"

namespace nb::pack {

/// One binary to pack. A universal Mach-O file gives one for each slice.
struct Input {
  Path path;
  const Binary* binary = nullptr;
  bool named = false;  ///< The user named the file itself, and not just its folder.
  bool plugin = false;
  /// The end of `path`, from the input folder's own name on, such as "lib/avx2/libfoo.so". For a
  /// file that the user named, it starts at that file's folder.
  Path short_path = {};
};

/// A plan that has no files yet, and the inputs that it starts from.
struct EmptyPlan {
  Plan plan;
  std::vector<Input> inputs;
};

/// Finds the inputs of every variant. It reports those that cannot be packed, and the --plugin
/// patterns and --platform names that match none.
std::vector<EmptyPlan> start_plans(const Recipe& recipe, FileCache& files,
                                   Diagnostics& diagnostics);

/// Returns whether `path` is a script, which --program packs as data.
bool is_script(const Path& path);

/// Returns one plan for each CPU level, best first. The plan is not split unless a library is built
/// for several levels, or is under glibc-hwcaps.
std::vector<EmptyPlan> split_by_cpu_level(EmptyPlan whole, Diagnostics& diagnostics);

/// Adds the CPU features of a level, such as "x86-64-v3", to `requirements`.
void require_cpu_level(std::string_view level, Requirements& requirements);

/// For 32-bit ARM, this drops the soft-float builds if there is a hard-float one. If the input
/// folders have several builds of a library, it keeps the one for the oldest architecture.
void choose_arm_builds(std::vector<Input>& inputs, Diagnostics& diagnostics);

/// Turns an archive's libraries into plug-ins if they share a SONAME that nothing imports, and
/// differ in file name and content. Such libraries are alternatives, of which a program loads one.
void make_alternatives_plugins(std::vector<Input>& inputs, const OpenArchives& archives,
                               FileCache& files, Diagnostics& diagnostics);

/// Finds folders that hold different libraries under the same names, such as debug/ and release/.
/// check_loadable reports that as an error. This adds the advice for it: the --exclude that leaves
/// one build, and an nbpack.toml that keeps each as a variant.
void advise_on_conflicting_builds(const std::vector<EmptyPlan>& plans, const Recipe& recipe,
                                  FileCache& files, Diagnostics& diagnostics);

}  // namespace nb::pack
