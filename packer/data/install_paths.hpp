// Works out which files of an installation (the --prefix tree) its libraries will read at run time.
// A library finds them through a compiled-in prefix, or by a path relative to its own.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "binary/prefix_strings.hpp"
#include "plan/plan.hpp"
#include "search/search.hpp"
#include "util/listings.hpp"

namespace nb::pack {

/// Returns the conda environment that contains `file`, or else the folder above its lib or bin.
/// Returns an empty path if there is none, or if that folder is the system's.
Path installation_containing(const Path& file, const Sysroot& sysroot);

/// Returns whether `folder` is the root, /usr or /var, or the sysroot or its /usr. A library that
/// looks there wants the user's system files, so nbpack never infers such a folder as a prefix.
bool is_system_prefix(const Path& folder, const Sysroot& sysroot);

/// Maps each name or glob that a file looks for to the paths in the installation that match it.
using WantedPaths = std::map<std::string, std::vector<Path>>;

class InstallPaths {
 public:
  explicit InstallPaths(const Path& folder);

  /// Returns the files of the installation that a binary's strings refer to.
  WantedPaths wanted_by(const FoundLibrary& binary);
  /// Returns the files that a text file refers to through the prefix. With `and_siblings`, bare
  /// names of files in its folder count too, since a configuration file includes others that way.
  [[nodiscard]] WantedPaths wanted_by_text(const DataFile& file, bool and_siblings) const;

  /// Returns the prefix, with the spellings that `wanted_by` has seen so far.
  [[nodiscard]] const Prefix& prefix() const { return prefix_; }

 private:
  void learn_spellings(const std::set<std::string>& words);
  void add(const std::string& format, WantedPaths& wanted) const;
  bool add_matches(const std::string& glob, WantedPaths& wanted) const;
  void add_named_after(const std::string& folder, const FoundLibrary& binary, WantedPaths& wanted);

  Install install_;
  Prefix prefix_;
  FolderListings listings_;
};

/// Returns whether all packages install into this folder, as with "lib", "share" and the top, "".
bool is_shared_folder(const std::string& name);

/// Returns whether a name in an installation is a header, a static library, a manual or a cache.
bool is_unused_at_run_time(const std::string& name);

}  // namespace nb::pack
