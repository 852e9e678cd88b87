// The Plan describes one variant for one platform. Each pass of `nbpack build` adds to it or checks
// it, and no output is written until every plan is complete.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "binary/binary.hpp"
#include "binary/file_cache.hpp"
#include "binary/prefix_strings.hpp"
#include "edit/edit.hpp"
#include "format/manifest.hpp"
#include "plan/install.hpp"
#include "recipe/recipe.hpp"

namespace nb::pack {

/// Says where a bundled file's bytes come from on the build machine, and how they will be edited.
/// What the manifest says about the file is in the `File` with the same index.
struct Origin {
  Path found_at;  ///< The path at which it was named or found, which may be a symlink.
  Extent bytes;
  const Binary* binary = nullptr;  ///< Null for data.
  Edits edits;
  /// The file keeps its relative path, because it lies in the installation or in a data folder.
  bool keeps_layout = false;
  bool is_input = false;  ///< It is an input, or lies in an input folder.
  /// The file was found among data or is opened with dlopen, so a missing import is only a warning.
  bool may_be_unused = false;
  bool from_system = false;  ///< nbpack took it from one of the system's folders.
  /// Why nbpack must not edit the file, such as "is under --keep". It is empty if edits are fine.
  std::string why_kept = {};
  /// The key in Plan::additions that brought this file in, or "" if the user asked for it.
  std::string addition = {};
  Relocations relocations = {};
  /// Within a dependency cycle, files with a higher number are loaded first.
  std::size_t priority_in_cycle = 0;

  [[nodiscard]] bool is_kept() const { return !why_kept.empty(); }
  /// soname() and run_paths() return the values that the file will have after the edits.
  [[nodiscard]] const std::string& soname() const {
    return edits.soname.empty() ? binary->own_name : edits.soname;
  }
  [[nodiscard]] const std::vector<std::string>& run_paths() const {
    return edits.run_paths.empty() ? binary->run_paths : edits.run_paths;
  }
};

/// A file that was collected as data. It may still turn out to be a plug-in or a program.
struct DataFile {
  std::string name;
  Path path;                  ///< For the placeholder of an empty folder, this is the folder.
  bool named = false;         ///< The user named the file itself, and not just its folder.
  std::string addition = {};  ///< See Origin::addition.
};

struct Plan {
  std::string platform;
  Contents contents;
  /// What the manifest will say. Each File::content is filled in when the file is compressed.
  Variant variant;
  /// `origins[i]` belongs to `variant.files[i]`.
  std::vector<Origin> origins;
  /// The data files and the symlinks that were collected. add_data puts them in the variant.
  std::vector<DataFile> data = {};
  Links links = {};
  /// The installation in `contents.prefix`, with each path by which its files refer to it.
  Prefix prefix = {};
  bool is_prefix_inferred = false;  ///< nbpack found the prefix, with no --prefix.
  /// The files that nbpack adds by itself, because a packed file refers to them. Each key is the
  /// name or glob that was referred to, and its value is the name of the referring file.
  std::map<std::string, std::string> additions = {};
  /// The paths that the additions matched, including those that --exclude then kept out.
  std::set<Path> discovered = {};

  [[nodiscard]] std::size_t size() const { return origins.size(); }
  /// The manifest lists a program as executable data, so this has to look at the parsed binary.
  [[nodiscard]] bool is_program(std::size_t file) const {
    return origins[file].binary != nullptr && origins[file].binary->is_program;
  }
  [[nodiscard]] bool is_plugin(std::size_t file) const {
    return variant.files[file].kind == FileKind::plugin;
  }
  [[nodiscard]] bool is_entry(std::size_t file) const;
  [[nodiscard]] bool is_imported(std::size_t file) const;
  /// Returns whether a glob matches one of the file's names in the bundle, or its original path.
  [[nodiscard]] bool matches(const std::vector<std::string>& globs, std::size_t file) const;
  /// Returns "<path>: ", with which every message about a file starts.
  [[nodiscard]] std::string about(std::size_t file) const {
    return shown(origins[file].found_at) + ": ";
  }
};

/// Returns the files at which a load can start: the entries, then the plug-ins and those programs
/// that import a bundled library.
std::vector<std::size_t> roots_of(const Variant& variant);

/// Returns whether native code might open `file` without going through the runtime. That is so if
/// another binary calls dlopen, or if nbpack discovered the file (see Origin::may_be_unused).
bool may_be_opened_natively(const Plan& plan, std::size_t file);

/// Returns whether `file` is a part of GCC's or Visual C++'s runtime that no bundled file imports.
bool is_unused_cxx_runtime(const Plan& plan, std::size_t file);

}  // namespace nb::pack
