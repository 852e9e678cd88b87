// A library often keeps an absolute run path from its build, such as /tmp/build/lib. On the user's
// machine, the loader would search that folder for libstdc++ and other system libraries, and anyone
// who can create it could supply those.
#include <algorithm>

#include "format/closure.hpp"
#include "plan/passes.hpp"
#include "search/policy.hpp"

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

}  // namespace

void drop_build_run_paths(Plan& plan) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    std::vector<std::string> run_paths = origin.run_paths();
    if (std::erase_if(run_paths, is_build_machine_folder) > 0 && !origin.is_kept() &&
        !may_use_run_paths(plan, file)) {
      // An empty list means "no edit", so a harmless run path takes the place of the last one.
      origin.edits.run_paths = run_paths.empty() ? std::vector<std::string>{"$ORIGIN"} : run_paths;
    }
  }
}

}  // namespace nb::pack
