// The recipe says what `nbpack build` should build. It comes from the flags and from nbpack.toml.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "format/manifest.hpp"
#include "recipe/package.hpp"
#include "recipe/sign_command.hpp"
#include "report/diagnostics.hpp"
#include "util/paths.hpp"

namespace nb::pack {

inline constexpr int lowest_level = 1;
inline constexpr int highest_level = 19;
/// At this zstd level, compression is quick and the output is smaller than deflate's. Level 19
/// takes 17 times as long, and saves about a tenth.
inline constexpr int default_level = 9;

struct Alias {
  Alias(std::string alias, std::string library)
      : name(std::move(alias)), file(std::move(library)) {}
  /// Parses NAME=FILE. Throws UsageError.
  explicit Alias(const std::string& flag);

  std::string name;
  std::string file;
};

struct PluginPattern {
  /// The pattern may be a path, so on Windows its backslashes become slashes.
  explicit PluginPattern(const std::string& pattern, Path folder = {})
      : glob(text_of(pattern)), base(std::move(folder)) {}

  std::string glob;
  Path base;  ///< What the glob is relative to, when it is taken as a path.
};

/// Settings that apply to one variant or to all. Most fields are named after their flags.
struct Contents {
  std::vector<Path> inputs;
  std::vector<Path> library_path;
  std::vector<Path> data;
  std::vector<Path> programs;
  std::vector<PluginPattern> plugins;
  std::vector<Alias> aliases;
  std::vector<std::string> system;
  std::vector<std::string> system_search;
  std::vector<std::string> keep;
  std::vector<std::string> global;
  std::vector<std::string> on_demand;
  std::vector<std::string> exclude;
  /// The folders that were searched to expand the globs above. --depfile lists them.
  std::vector<Path> searched_folders;
  Path prefix;
  Path sysroot;
  Variables environment;
  Variables properties;
  SignCommands sign_commands;

  /// Appends the lists of `more`, and takes its other settings as defaults.
  void add(const Contents& more);
  /// Takes the single values and table entries of `more`, where this object has none.
  void take_defaults_from(const Contents& more);
};

/// Returns why a bundle cannot declare this variable, or nullopt if it can.
std::optional<std::string> variable_problem(const std::string& name, const std::string& value,
                                            VariableKind kind);

struct VariantRecipe {
  std::string name;
  Requirements requirements;
  Contents contents;
};

struct Recipe {
  Path output;
  Path depfile;  ///< nbpack.toml has no key for this.
  Path sbom;
  std::string name;
  std::string version;
  std::string description;         ///< Only a NuGet package has one.
  std::optional<Package> package;  ///< Set if the output is a .nupkg.
  std::vector<std::string> platforms;
  std::vector<Path> licenses;
  std::optional<int> level;
  std::string glibc;  ///< The newest glibc that a file may need. Empty for no limit.
  bool fast = false;
  bool strip = false;
  bool isolate = false;
  bool clear_execstack = false;
  bool no_repair = false;
  bool strict = false;
  /// The settings that apply to every variant.
  Contents common;
  std::vector<VariantRecipe> variants;
};

/// Reads nbpack.toml, and reports each mistake with its line. `is_named` means that the user gave
/// the file with -c. A file that was only found in the working directory may not set sign_command.
Recipe read_config(const Path& path, bool is_named, Diagnostics& diagnostics);

/// Combines the flags with a configuration file, and fills in the defaults. The flags win. Throws
/// UsageError if something is missing or invalid.
Recipe complete_recipe(Recipe flags, const Recipe& config);

/// Each returns what is wrong with a value of --platform or --glibc, or "" if nothing is.
std::string platform_problem(const std::string& platform);
std::string glibc_problem(const std::string& version);

/// Reports each value of --platform for which no input was `found`.
void require_platforms(const std::vector<std::string>& wanted, const std::set<std::string>& found,
                       Diagnostics& diagnostics);

/// Returns whether `output` names a ZIP file. Any other output is a folder.
bool is_archive_name(const Path& output);

}  // namespace nb::pack
