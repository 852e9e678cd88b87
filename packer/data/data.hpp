// Collects the data files and symlinks of a plan, and puts them in its variant.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace nb::pack {

/// Walks files and folders, and appends what it finds to `plan.data` and `plan.links`.
///
/// A file inside the installation (the --prefix tree) keeps its relative path, and a symlink that
/// stays inside is packed together with its target. Any other file or folder goes to the top of the
/// bundle, and its symlinks are followed. Files that are usually private, such as .git and .env,
/// are left out unless the user names them.
struct DataCollector {
  Plan& plan;
  const Install& install;
  Diagnostics& diagnostics;
  std::set<std::string> seen = {};  ///< The names in the installation that were visited.
  std::vector<std::string> left_out = {};

  /// Adds the paths of --data, and the scripts among those of --program.
  void add_given();
  /// Adds a path in the installation that a packed file refers to. It leaves out files that are
  /// useless at run time, files that may be secret, and files outside the installation. `addition`
  /// is the name or glob that matched the path, and is a key of Plan::additions.
  void add_discovered(const Path& path, const std::string& addition);
  /// Tells the user which files were left out, and how to pack them.
  void note_left_out() const;
};

/// Adds each of `plan.data` that is not already packed as a library, and the symlinks to them. The
/// build's own outputs are skipped, even if they lie in a data folder.
void add_data(Plan& plan, const Recipe& recipe, FileCache& files, Diagnostics& diagnostics);

/// Keeps each symlink that is in `plan.links`, or that lies in a packed folder of the installation,
/// if its target is packed. No link can therefore lead out of the bundle. It is safe to call this
/// again after adding files.
void keep_links(Plan& plan);

/// Gives each DLL that a program needs a link beside that program, which is where Windows looks.
void link_dlls_to_programs(Plan& plan);

/// Returns a prefix that keeps the inputs' relative paths working, if it is certain that they look
/// for those paths. Otherwise it returns an empty path.
Path prefix_for_relative_paths(const Plan& plan);

/// Warns of each relative path that seems to break in a plan that has no prefix.
void check_flattening(const Plan& plan, Diagnostics& diagnostics);

}  // namespace nb::pack
