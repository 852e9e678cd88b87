// Records the patches that the runtime applies when a fallback must run beside an older copy that
// the host has loaded. This covers compiler runtimes, and distributions' libraries such as OpenSSL.
#include <algorithm>

#include "base/error.hpp"
#include "edit/runtime_patches.hpp"
#include "format/platform.hpp"
#include "repair/repair.hpp"
#include "search/policy.hpp"

namespace nb::pack {
namespace {

/// One import of a fallback: the importing file, and its entry in the manifest.
struct Importer {
  std::size_t file;
  Need* need;
};

/// Records patches for the library and for all of its importers, or for none of them.
void prepare_runtime(Plan& plan, std::size_t library, const std::vector<Importer>& importers,
                     FileCache& files, Diagnostics& diagnostics) {
  const Origin& origin = plan.origins[library];
  const std::string& name = importers.front().need->import;
  if (!(is_compiler_runtime(name, plan.platform) ||
        is_distribution_specific(name, plan.platform)) ||
      is_once_per_process(origin.binary->own_name, plan.platform)) {
    return;
  }
  const PrivateIdentity identity(name, files.sha256(origin.bytes), is_windows(plan.platform));
  std::size_t current = library;
  const auto open = [&](std::size_t file) {
    current = file;
    if (plan.origins[file].is_kept()) {
      throw Uneditable("it " + plan.origins[file].why_kept);
    }
    return plan.origins[file].bytes.open();
  };
  try {
    plan.variant.files[library].patches = patches_for_library(open(library), identity);
    for (const auto& [file, need] : importers) {
      need->terms.patches = patches_for_importer(open(file), identity, *origin.binary);
    }
    plan.variant.files[library].private_name = identity.private_name;
  } catch (const std::runtime_error& error) {
    diagnostics.note(plan.about(library) + "cannot run beside an older one that is loaded" +
                     detail("because", plan.about(current) + error.what()));
    plan.variant.files[library].patches.clear();
    for (const Importer& importer : importers) {
      importer.need->terms.patches.clear();
    }
  }
}

void warn_of_patched_signatures(const Plan& plan, Diagnostics& diagnostics) {
  const auto has_patches = [](const Need& need) { return !need.terms.patches.empty(); };
  for (std::size_t index = 0; index < plan.size(); ++index) {
    const File& file = plan.variant.files[index];
    const Binary* binary = plan.origins[index].binary;
    if (binary != nullptr && binary->signature == Signature::real && !file.fallback &&
        std::ranges::any_of(file.needs, has_patches)) {
      diagnostics.warning(
          plan.about(index) +
          "on a host with an older Visual C++ runtime, an edit voids its Authenticode signature" +
          detail("fix",
                 "pack with --isolate and --sign-command, forbid the edit with --keep, or leave "
                 "the runtime out with --system"));
    }
  }
}

}  // namespace

void prepare_private_runtimes(Plan& plan, FileCache& files, Diagnostics& diagnostics) {
  // musl ignores symbol versions, so symbols would bind to the host's copy despite the patches.
  // Patches would also void the signatures that --sign-command makes. An unpatched DLL can use a
  // second Visual C++ runtime only if it has no embedded application manifest. Otherwise its load
  // fails with the error "clash".
  if (is_musl(plan.platform) || sign_command_of(plan) != nullptr) {
    return;
  }
  std::map<std::size_t, std::vector<Importer>> importers_by_fallback;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (Need& need : plan.variant.files[file].needs) {
      if (plan.variant.files[need.file].fallback) {
        importers_by_fallback[need.file].push_back({file, &need});
      }
    }
  }
  for (const auto& [fallback, importers] : importers_by_fallback) {
    prepare_runtime(plan, fallback, importers, files, diagnostics);
  }
  warn_of_patched_signatures(plan, diagnostics);
}

}  // namespace nb::pack
