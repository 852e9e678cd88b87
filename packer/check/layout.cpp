// check_layout: whether the files will find one another at their places in the bundle.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "check/checks.hpp"
#include "data/data.hpp"
#include "format/closure.hpp"
#include "format/platform.hpp"

namespace nb::pack {
namespace {

/// Reports different libraries that are imported by the same name, since the OS loader gives every
/// importer the first one loaded. This is only a warning unless the entries load both.
void check_import_names(const Plan& plan, Diagnostics& diagnostics) {
  std::vector<std::size_t> roots = roots_of(plan.variant);
  std::erase_if(roots, [&](std::size_t root) { return plan.is_program(root); });
  const Closure in_process(plan.variant, roots);
  const Closure together(plan.variant, plan.variant.entries);
  std::map<std::string, std::size_t> imported;
  for (const std::size_t importer : in_process.files()) {
    for (const Need& need : plan.variant.files[importer].needs) {
      const std::size_t first = imported.emplace(need.import, need.file).first->second;
      if (first == need.file || need.import.starts_with("@loader_path/") ||
          plan.variant.files[first].name == plan.variant.files[need.file].name) {
        continue;
      }
      const std::string message =
          plan.about(need.file) + "two different libraries are imported as " +
          printable(need.import) + detail("the other", shown(plan.origins[first].found_at)) +
          detail("risk", "the loader gives every importer the one that is loaded first") +
          detail("fix", is_linux(plan.platform)
                            ? "drop --keep, or leave one out with --exclude"
                            : "give --isolate, or leave one out with --exclude");
      together.contains(first) && together.contains(need.file) ? diagnostics.error(message)
                                                               : diagnostics.warning(message);
    }
  }
}

}  // namespace

void check_layout(const Plan& plan, Diagnostics& diagnostics) {
  const Install install(plan.contents.prefix);
  const auto is_installed = [&](const Origin& origin) {
    return install.name_of(origin.found_at) || install.resolved_name(origin.found_at);
  };
  if (install.exists() && std::ranges::none_of(plan.origins, is_installed)) {
    diagnostics.warning(shown(plan.contents.prefix) +
                        ": is the --prefix, but holds none of the files for " + plan.platform +
                        detail("fix", "name the folder above the inputs"));
  }
  check_import_names(plan, diagnostics);
  if (!install.exists()) {
    check_flattening(plan, diagnostics);
  }
}

}  // namespace nb::pack
