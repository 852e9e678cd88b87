// A library often keeps an absolute run path from its build, such as /tmp/build/lib. On the user's
// machine, the loader would search that folder for libstdc++ and other system libraries, and anyone
// who can create it could supply those.
#include <algorithm>

#include "format/closure.hpp"
#include "plan/passes.hpp"
#include "search/policy.hpp"
#include "util/glob.hpp"

namespace nb::pack {
namespace {

/// Returns whether a run path from the build may still be needed on the user's machine, as
/// /opt/mpi/lib often is. That is so if the file or one of its dependencies calls dlopen, is a
/// fallback, or needs a system library that may lie outside the default folders.
bool may_use_run_paths(const Plan& plan, std::size_t file) {
  const auto may_lie_elsewhere = [&](const SystemNeed& need) {
    const Provider provider = provider_of(need.name, plan.platform);
    return (provider != Provider::libc && provider != Provider::cxx_runtime &&
            provider != Provider::baseline) ||
           matches_any(plan.contents.system, need.name, plan.platform);
  };
  const Closure closure(plan.variant, {file});
  return std::ranges::any_of(closure.files(), [&](std::size_t member) {
    const File& facts = plan.variant.files[member];
    return plan.origins[member].binary->calls_dlopen || facts.fallback ||
           std::ranges::any_of(facts.system, may_lie_elsewhere);
  });
}

/// Returns the run paths that lie in a temp folder, where any user can create them, and that have
/// nothing to offer: on this machine they hold no library but those in the bundle.
std::set<std::string> needless_temp_folders(const Plan& plan) {
  std::set<std::string> folders;
  std::set<Path> packed;
  for (const Origin& origin : plan.origins) {
    folders.insert(origin.run_paths().begin(), origin.run_paths().end());
    packed.insert(origin.bytes.path);
  }
  const auto is_other_library = [&](const Path& path) {
    return is_named_like_a_library(text_of(path.filename())) &&
           !packed.contains(canonical_path(path));
  };
  std::erase_if(folders, [&](const std::string& folder) {
    return !matches_any({"/tmp/*", "/var/tmp/*", "/dev/shm/*"}, folder + '/', plan.platform) ||
           std::ranges::any_of(expand_glob(folder, "*"), is_other_library);
  });
  return folders;
}

}  // namespace

void drop_build_run_paths(Plan& plan) {
  // A library that --system names may lie in any folder of the user's machine.
  const std::set<std::string> needless =
      plan.contents.system.empty() ? needless_temp_folders(plan) : std::set<std::string>();
  const auto is_needless = [&](const std::string& path) { return needless.contains(path); };
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    std::vector<std::string> run_paths = origin.run_paths();
    if (origin.is_kept() || std::ranges::none_of(run_paths, is_build_machine_folder)) {
      continue;
    }
    std::erase_if(run_paths, is_needless);
    for (SystemNeed& need : plan.variant.files[file].system) {
      std::erase_if(need.search, is_needless);
    }
    if (!may_use_run_paths(plan, file)) {
      std::erase_if(run_paths, is_build_machine_folder);
    }
    if (run_paths != origin.run_paths()) {
      // An empty list means "no edit", so a harmless run path takes the place of the last one.
      origin.edits.run_paths = run_paths.empty() ? std::vector<std::string>{"$ORIGIN"} : run_paths;
    }
  }
}

}  // namespace nb::pack
