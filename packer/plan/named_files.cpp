// The flags that name files of the bundle: --global puts a library's symbols in the process's
// global scope, --on-demand delays unpacking, and --alias adds a name by which a library can be
// loaded.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/closure.hpp"
#include "format/file_names.hpp"
#include "format/platform.hpp"
#include "load/lookup.hpp"
#include "plan/passes.hpp"
#include "search/policy.hpp"

namespace nb::pack {
namespace {

std::set<std::size_t> libraries_matching(const Plan& plan, const std::vector<std::string>& globs) {
  std::set<std::size_t> found;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (plan.variant.files[file].kind != FileKind::data && plan.matches(globs, file)) {
      found.insert(file);
    }
  }
  return found;
}

/// Returns the files that a glob matches, or that lie in a folder of the bundle that it matches.
std::set<std::size_t> files_matching(const Plan& plan, const std::vector<std::string>& globs) {
  const auto is_named = [&](const std::string& folder) {
    return matches_any(globs, folder, plan.platform);
  };
  std::set<std::size_t> found;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (plan.matches(globs, file) ||
        std::ranges::any_of(folders_above(plan.variant.files[file].name), is_named)) {
      found.insert(file);
    }
  }
  return found;
}

}  // namespace

void mark_globals(Plan& plan) {
  const Closure loaded(plan.variant, plan.variant.entries);
  for (const std::size_t file : libraries_matching(plan, plan.contents.global)) {
    // Windows has no global scope, because each import names its DLL.
    plan.variant.files[file].global = !is_windows(plan.platform);
    if (!plan.is_plugin(file) && !loaded.contains(file)) {
      plan.variant.entries.push_back(file);
    }
  }
}

void defer_on_demand_entries(Plan& plan) {
  for (const std::size_t file : files_matching(plan, plan.contents.on_demand)) {
    if (std::erase(plan.variant.entries, file) > 0) {
      plan.variant.files[file].kind = FileKind::plugin;
    }
  }
}

void mark_on_demand(Plan& plan, Diagnostics& diagnostics) {
  std::vector<File>& files = plan.variant.files;
  const std::set<std::size_t> named = files_matching(plan, plan.contents.on_demand);
  const Closure waiting(plan.variant, {named.begin(), named.end()});
  // Files that the named ones do not need are always unpacked, because native code may open them
  // directly. So are fallbacks, because the host's libraries may import them.
  std::vector<std::size_t> others = plan.variant.entries;
  for (std::size_t file = 0; file < files.size(); ++file) {
    const bool stands_alone = files[file].kind != FileKind::library && !named.contains(file);
    if (!waiting.contains(file) || stands_alone || files[file].fallback) {
      others.push_back(file);
    }
  }
  const Closure always(plan.variant, others);
  for (const std::size_t file : waiting.files()) {
    files[file].on_demand = !always.contains(file);
    if (always.contains(file) && !files[file].fallback && named.contains(file)) {
      diagnostics.error(printable(files[file].name) +
                        ": --on-demand names it, but a file that is always unpacked needs it" +
                        detail("needed", always.chain_to(file)) +
                        detail("fix", "name that file too, or narrow the glob"));
    }
  }
}

void check_globs_match(const std::vector<Plan>& plans, Diagnostics& diagnostics) {
  std::map<std::string, std::size_t> global_matches;
  std::map<std::string, std::size_t> on_demand_matches;
  for (const Plan& plan : plans) {
    for (const std::string& glob : plan.contents.global) {
      global_matches[glob] += libraries_matching(plan, {glob}).size();
    }
    for (const std::string& glob : plan.contents.on_demand) {
      on_demand_matches[glob] += files_matching(plan, {glob}).size();
    }
  }
  for (const auto& [glob, count] : global_matches) {
    if (count == 0) {
      diagnostics.error("--global " + in_quotes(glob) + " matches no library of the bundle" +
                        detail("fix", "give the file name of an input, or of what one imports"));
    }
  }
  for (const auto& [glob, count] : on_demand_matches) {
    if (count == 0) {
      diagnostics.error(
          "--on-demand " + in_quotes(glob) + " matches no file of the bundle" +
          detail("fix", "give the name of a plug-in, or of a data file or its folder"));
    }
  }
}

void add_aliases(std::vector<Plan>& plans, Diagnostics& diagnostics) {
  std::map<std::string, std::string> failures;
  std::set<std::string> used;
  for (Plan& plan : plans) {
    for (const Alias& alias : plan.contents.aliases) {
      const std::string flag = "--alias " + printable(alias.name + '=' + alias.file);
      try {
        const std::size_t file = FileIndex(plan.variant, plan.platform).find_library(alias.file);
        used.insert(flag);
        if (plan.variant.aliases.emplace(alias.name, file).first->second != file) {
          diagnostics.error(flag + ": that alias already names another library for " +
                            plan.platform);
        }
      } catch (const Error& error) {
        failures.emplace(flag, error.what());
      }
    }
  }
  for (const auto& [flag, reason] : failures) {
    if (!used.contains(flag)) {
      diagnostics.error(std::string(flag).append(" fits no bundle: ").append(reason));
    }
  }
}

}  // namespace nb::pack
