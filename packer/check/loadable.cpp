// check_loadable and check_symbol_versions: faults that would stop the runtime from unpacking or
// loading the bundle.
#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "check/checks.hpp"
#include "format/file_names.hpp"
#include "format/platform.hpp"
#include "format/symbol_versions.hpp"
#include "os/cpu.hpp"
#include "search/search.hpp"
#include "util/unicode.hpp"

namespace nb::pack {
namespace {

/// Returns a key that is the same for names which the platform's file system treats as equal.
/// Returns nothing if the name is not UTF-8.
std::optional<std::u32string> collision_key(const std::string& name, std::string_view platform) {
  const std::optional<std::u32string> key = characters_of(name);
  return key && !is_linux(platform) ? without_case(*key) : key;
}

std::string remedy_for_collision(const Plan& plan, std::size_t file, const std::string& name) {
  const Origin& origin = plan.origins[file];
  const std::string usual = "pack only one, rename one, or put each in a variant of its own";
  if (origin.binary != nullptr && leaf_of(origin.binary->own_name) == leaf_of(name) &&
      text_of(origin.found_at.filename()) != leaf_of(name)) {
    return usual + "; alternatives that share a SONAME can each be a --plugin";
  }
  return plan.contents.prefix.empty() ? usual + "; --prefix keeps files in their folders" : usual;
}

void check_names(const Plan& plan, Diagnostics& diagnostics) {
  struct Owner {
    std::size_t file;
    std::string name;
  };
  std::map<std::u32string, Owner> owners;
  std::set<std::pair<std::size_t, std::size_t>> reported;
  bool names_are_valid = true;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (const std::string& name : plan.variant.files[file].all_names()) {
      const auto key = collision_key(name, plan.platform);
      const auto problem = key ? file_name_problem(name, plan.platform) : "its name is not UTF-8";
      if (problem) {
        diagnostics.error(plan.about(file) + *problem + detail("fix", "rename it"));
        names_are_valid = false;
        continue;
      }
      if (plan.origins[file].binary != nullptr && !is_searchable(folder_of(name), plan.platform)) {
        diagnostics.error(plan.about(file) + "lies in " + in_quotes(folder_of(name)) +
                          ", and no run path can name a folder with a : or a $" +
                          detail("fix", "rename the folder"));
      }
      const Owner& owner = owners.emplace(*key, Owner{file, name}).first->second;
      if (owner.file != file && reported.emplace(owner.file, file).second) {
        diagnostics.error(plan.about(file) + "two different files for " + plan.platform +
                              " have the name " + in_quotes(name) +
                              (owner.name == name ? "" : ", apart from case, which it ignores") +
                              detail("the other", shown(plan.origins[owner.file].found_at)) +
                              detail("fix", remedy_for_collision(plan, file, name)),
                          "two of " + name);
        names_are_valid = false;
      }
    }
  }
  if (const auto problem =
          file_names_problem(plan.variant.files, plan.platform, plan.variant.links);
      problem && names_are_valid) {
    diagnostics.error(*problem + detail("fix", "rename one of them"));
  }
}

/// Returns advice for a variant with too many files. If the largest group of files was added
/// automatically, because a packed file refers to it, the advice names that reference.
std::string remedy_for_many_files(const Plan& plan) {
  std::map<std::string, std::size_t> counts;
  for (const Origin& origin : plan.origins) {
    ++counts[origin.addition];
  }
  const auto& [name, count] = *std::ranges::max_element(
      counts, [](const auto& a, const auto& b) { return a.second < b.second; });
  return name.empty()
             ? "put small data files into an archive of their own"
             : printable(plan.additions.at(name)) + " names " + printable(name) + ", with " +
                   counted(count, "file") + "; leave some or all of that out with --exclude";
}

void check_limits(const Plan& plan, Diagnostics& diagnostics) {
  if (plan.size() > limits::files) {
    diagnostics.error(counted(plan.size(), "file") + " for " + plan.platform +
                      " are past the limit of 10,000 for a variant" +
                      detail("fix", remedy_for_many_files(plan)));
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (plan.origins[file].bytes.size > limits::file_bytes) {
      diagnostics.error(plan.about(file) + "is past the limit of 16 GiB for a file" +
                        detail("fix", "split it"));
    }
  }
}

void check_cpu_features(const Plan& plan, Diagnostics& diagnostics) {
  const std::string_view architecture = architecture_of(plan.platform);
  std::span<const std::string_view> features;
  if (architecture == "x64" || architecture == "x86") {
    features = os::x86_features;
  } else if (architecture == "arm64" || plan.platform == "linux-arm") {
    features = os::arm_features;
  }
  for (const std::string& feature : plan.variant.requirements.cpu) {
    if (std::find(features.begin(), features.end(), feature) == features.end()) {
      diagnostics.error("variant " + in_quotes(plan.variant.name) + " requires " + feature +
                        ", which no " + plan.platform + " machine has" +
                        detail("fix", "move its " + plan.platform + " inputs to another variant"));
    }
  }
}

/// Returns the symbol versions that `importer` needs from the import `name`, and `library` lacks.
std::vector<std::string> missing_versions(const Binary& importer, const std::string& name,
                                          const Binary& library) {
  const auto import = std::ranges::find(importer.imports, name, &Import::name);
  if (import == importer.imports.end()) {
    return {};
  }
  std::vector<std::string> defined;
  for (const auto& [index, version] : library.elf->versions) {
    if (version.library.empty()) {
      defined.push_back(version.name);
    }
  }
  return lacking_versions(import->versions, defined);
}

}  // namespace

void check_symbol_versions(const Plan& plan, Diagnostics& diagnostics) {
  if (!is_linux(plan.platform) || is_musl(plan.platform)) {
    return;  // musl ignores symbol versions.
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    for (const Need& need : plan.variant.files[file].needs) {
      const Origin& library = plan.origins[need.file];
      const std::vector<std::string> missing =
          missing_versions(*origin.binary, need.import, *library.binary);
      if (missing.empty()) {
        continue;
      }
      const std::string message =
          plan.about(file) + "cannot load with the " + printable(need.import) +
          " that was found, which lacks the symbol version " + first_few(missing) +
          detail("found", shown(library.found_at)) +
          detail("fix", "name the folder of the one that it was linked against with -L");
      // The host's copy may replace a fallback, and a file that nbpack added may never be loaded.
      if (plan.variant.files[need.file].fallback || origin.may_be_unused ||
          !origin.addition.empty()) {
        diagnostics.warning(message);
      } else {
        diagnostics.error(message);
      }
    }
  }
}

void check_loadable(const Plan& plan, Diagnostics& diagnostics) {
  check_names(plan, diagnostics);
  check_limits(plan, diagnostics);
  check_cpu_features(plan, diagnostics);
}

}  // namespace nb::pack
