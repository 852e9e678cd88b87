#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Unicode.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/file_names.hpp"
#include "format/platform.hpp"
#include "os/cpu.hpp"
#include "plan/checks.hpp"
#include "plan/policy.hpp"
#include "plan/search.hpp"

namespace nb::pack {
namespace {

/// Folds case in all of Unicode where the platform's file system does. Nothing if it is not UTF-8.
std::optional<std::wstring> collision_key(const std::string& name, std::string_view platform) {
  std::wstring key;
  if (!llvm::ConvertUTF8toWide(name, key)) {
    return std::nullopt;
  }
  if (!is_linux(platform)) {
    std::transform(key.begin(), key.end(), key.begin(), llvm::sys::unicode::foldCharSimple);
  }
  return key;
}

void check_names(const Plan& plan, Diagnostics& diagnostics) {
  struct Owner {
    std::size_t file;
    std::string name;
  };
  std::map<std::wstring, Owner> owners;
  std::set<std::pair<std::size_t, std::size_t>> reported;
  bool sound = true;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (const std::string& name : plan.variant.files[file].all_names()) {
      const auto key = collision_key(name, plan.platform);
      const auto problem = key ? file_name_problem(name, plan.platform) : "its name is not UTF-8";
      if (problem) {
        diagnostics.error(plan.about(file) + *problem + detail("fix", "rename it"));
        sound = false;
        continue;
      }
      const Owner& owner = owners.emplace(*key, Owner{file, name}).first->second;
      if (owner.file != file && reported.emplace(owner.file, file).second) {
        diagnostics.error(
            plan.about(file) + "two different files for " + plan.platform + " have the name " +
            in_quotes(name) + (owner.name == name ? "" : ", apart from case, which it ignores") +
            detail("the other", shown(plan.origins[owner.file].found_at)) +
            detail("fix", "pack only one, rename one, or put each in a variant of its own"));
        sound = false;
      }
    }
  }
  if (const auto problem = file_names_problem(plan.variant.files, plan.platform);
      problem && sound) {
    diagnostics.error(*problem + detail("fix", "rename one of them"));
  }
}

void check_limits(const Plan& plan, Diagnostics& diagnostics) {
  if (plan.size() > limits::files) {
    diagnostics.error(counted(plan.size(), "file") + " for " + plan.platform +
                      " are past the limit of 10,000 for a variant" +
                      detail("fix", "put small data files into an archive of their own"));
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
  } else if (architecture == "arm64") {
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

/// dyld takes a preloaded library only if its install name is the import, letter for letter.
/// Mach-O files are never edited, since that would break their signatures.
void check_install_names(const Plan& plan, std::size_t file, Diagnostics& diagnostics) {
  const std::vector<std::string>& run_paths = plan.origins[file].binary->run_paths;
  const bool searches_beside = std::any_of(run_paths.begin(), run_paths.end(), is_origin);
  for (const Need& need : plan.variant.files[file].needs) {
    const std::string name = base_name(need.import);
    const std::string& install_name = plan.origins[need.file].binary->own_name;
    const bool preloaded =
        need.import == install_name && origin_prefix(need.import) == 0 && need.file < file;
    if (!preloaded && !is_origin(Path(need.import).parent_path().native()) &&
        !(searches_beside && need.import == "@rpath/" + name)) {
      diagnostics.error(plan.about(file) + "its import " + printable(need.import) +
                        " would not reach the bundled copy, whose install name is " +
                        in_quotes(install_name) +
                        detail("fix", "link it as @loader_path/" + printable(name) +
                                          " (install_name_tool -change), and sign it again"));
    }
  }
}

}  // namespace

void check_loadable(const Plan& plan, Diagnostics& diagnostics) {
  check_names(plan, diagnostics);
  check_limits(plan, diagnostics);
  check_cpu_features(plan, diagnostics);
  for (std::size_t file = 0; is_macos(plan.platform) && file < plan.size(); ++file) {
    if (plan.origins[file].binary != nullptr) {
      check_install_names(plan, file, diagnostics);
    }
  }
}

}  // namespace nb::pack
