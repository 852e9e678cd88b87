// Handles libraries that have their install prefix compiled in, as conda's do. Where there is room,
// the runtime writes the bundle's directory over it. Otherwise the user gets a warning.
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "data/install_paths.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

/// An environment variable that overrides a path below a library's prefix.
struct KnownVariable {
  std::string_view library;  ///< The start of the library's file name, or "" for any library.
  std::string_view path;
  std::string_view name;
};

constexpr auto known_variables = std::to_array<KnownVariable>({
    {"", "etc/fonts", "FONTCONFIG_PATH"},
    {"", "lib/gdalplugins", "GDAL_DRIVER_PATH"},
    {"", "lib/gio/modules", "GIO_MODULE_DIR"},
    {"", "lib/gstreamer-1.0", "GST_PLUGIN_SYSTEM_PATH"},
    {"", "lib/ossl-modules", "OPENSSL_MODULES"},
    {"", "lib/sasl2", "SASL_PATH"},
    {"", "share/eccodes/definitions", "ECCODES_DEFINITION_PATH"},
    {"", "share/gdal", "GDAL_DATA"},
    {"", "share/misc/magic", "MAGIC"},
    {"", "share/proj", "PROJ_DATA"},
    {"", "share/terminfo", "TERMINFO"},
    {"", "share/tessdata", "TESSDATA_PREFIX"},
    {"", "share/udunits/udunits2.xml", "UDUNITS2_XML_PATH"},
    {"", "ssl/cert.pem", "SSL_CERT_FILE"},
    {"libpython", "", "PYTHONHOME"},
    {"libvips", "", "VIPSHOME"},
});

std::string env_flag(std::string_view variable, std::string_view path) {
  return "--env " + std::string(variable) + "='" + printable(name_in(directory_placeholder, path)) +
         "'";
}

/// A file that has a compiled-in prefix that cannot be replaced, and the paths below that prefix.
struct FixedPrefix {
  std::size_t file;
  Path folder;
  std::set<std::string> names;
};

/// Returns an --env flag for each known variable that would help, and that the bundle does not set.
std::set<std::string> missing_variables(const Plan& plan, const std::vector<FixedPrefix>& fixed) {
  std::set<std::string> flags;
  for (const auto& [file, folder, names] : fixed) {
    for (const KnownVariable& variable : known_variables) {
      if (leaf_of(plan.variant.files[file].name).starts_with(variable.library) &&
          names.contains(std::string(variable.path)) &&
          !plan.variant.environment.contains(std::string(variable.name))) {
        flags.insert(env_flag(variable.name, variable.path));
      }
    }
  }
  return flags;
}

void report_fixed_prefixes(const Plan& plan, const std::vector<FixedPrefix>& fixed,
                           Diagnostics& diagnostics) {
  constexpr std::size_t most_lines = 12;
  std::set<std::string> prefixes;
  std::string lines;
  std::string example;
  for (std::size_t index = 0; index < fixed.size(); ++index) {
    const auto& [file, folder, names] = fixed[index];
    prefixes.insert(shown(folder));
    std::vector<std::string> paths;
    for (const std::string& name : names) {
      paths.push_back(name.empty() ? "." : name);
      example = example.starts_with("share/") || name.empty() ? example : name;
    }
    if (index < most_lines) {
      lines += detail("paths",
                      printable(leaf_of(plan.variant.files[file].name)) + ": " + first_few(paths));
    }
  }
  const std::set<std::string> flags = missing_variables(plan, fixed);
  const std::string message =
      plan.about(fixed.front().file) + "has the build prefix compiled in" +
      (fixed.size() > 1 ? ", like " + counted(fixed.size() - 1, "other file") : "") +
      detail("prefix", joined({prefixes.begin(), prefixes.end()})) + lines +
      detail("risk", "it reads those paths, not the bundle, and others' machines lack them") +
      detail("because",
             "nbpack moves one prefix, in ELF files that it may edit and that have the room") +
      detail("fix", "set the variables that it reads in their place: " +
                        (flags.empty() ? env_flag("NAME", example)
                                       : joined({flags.begin(), flags.end()}, " ")));
  // If the bundle sets a variable to a path in its own directory, and lacks none that we know of,
  // the author has probably dealt with the problem, and a note is enough.
  const Variant& variant = plan.variant;
  const bool has_variable = with_directory(variant.environment, "") != variant.environment ||
                            with_directory(variant.properties, "") != variant.properties;
  has_variable&& flags.empty() ? diagnostics.note(message) : diagnostics.warning(message);
}

}  // namespace

void plan_relocations(Plan& plan, Diagnostics& diagnostics) {
  const Sysroot sysroot(plan.contents.sysroot);
  std::vector<FixedPrefix> fixed;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    if (origin.binary == nullptr) {
      continue;
    }
    CompiledPrefix compiled = prefix_in_binary(origin.bytes, *origin.binary, plan.prefix);
    if (!compiled.slots.empty() && !origin.is_kept()) {
      origin.relocations.slots = std::move(compiled.slots);
    } else if (!compiled.names.empty()) {
      fixed.push_back({file, plan.prefix.folder, compiled.names});
    } else if (const Prefix other =
                   InstallPaths(installation_containing(origin.bytes.path, sysroot)).prefix();
               other.folder != plan.prefix.folder) {
      // The file comes from another installation, and a plan can replace only its own prefix.
      fixed.push_back(
          {file, other.folder, prefix_in_binary(origin.bytes, *origin.binary, other).names});
    }
  }
  std::erase_if(fixed, [](const FixedPrefix& each) { return each.names.empty(); });
  if (!fixed.empty()) {
    report_fixed_prefixes(plan, fixed, diagnostics);
  }
}

}  // namespace nb::pack
