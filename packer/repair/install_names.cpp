// Mach-O imports. dyld takes a loaded library whose install name is the import, letter for letter,
// and otherwise goes by the path.
#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "format/closure.hpp"
#include "plan/policy.hpp"
#include "plan/search.hpp"
#include "repair/repair.hpp"

namespace nb::pack {
namespace {

bool leads_beside(const std::string& import) {
  return is_origin(import.substr(0, import.size() - base_name(import).size()));
}

bool is_found_by_path(const std::string& import, const Binary& importer) {
  return leads_beside(import) ||
         (import == "@rpath/" + base_name(import) &&
          std::any_of(importer.run_paths.begin(), importer.run_paths.end(), is_origin));
}

/// What only a plug-in needs is not loaded beforehand when a library opens that plug-in itself.
bool is_found_by_name(const Plan& plan, std::size_t file, const Need& need, const Closure& loaded) {
  return need.import == plan.origins[need.file].binary->own_name && need.file < file &&
         (!need.import.starts_with('@') || need.import.starts_with("@rpath/")) &&
         (loaded.contains(need.file) || !has_another_opener(plan, file));
}

/// With no run path of its own to macOS's copy, it relies on the program's, which a JVM lacks.
void repair_swift_imports(Plan& plan, std::size_t file, RepairLog& repairs) {
  Origin& origin = plan.origins[file];
  for (SystemNeed& need : plan.variant.files[file].system) {
    if (need.builtin && need.name.starts_with("@rpath/") &&
        !searches_swift_folder(*origin.binary)) {
      const std::string path = std::string(swift_folder) + '/' + base_name(need.name);
      repairs.require(plan, file, "has no run path that leads to " + printable(need.name),
                      "it now imports " + printable(path),
                      "link it with -rpath " + std::string(swift_folder));
      origin.edits.replace_needed.emplace(std::exchange(need.name, path), path);
    }
  }
}

}  // namespace

void repair_install_names(Plan& plan, bool isolate, RepairLog& repairs) {
  const Closure loaded(plan.variant, plan.variant.entries);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    for (Need& need : plan.variant.files[file].needs) {
      const std::string path = "@loader_path/" + base_name(need.import);
      const bool isolates = isolate && !is_kept(plan, file) && !leads_beside(need.import);
      const bool misses = !is_found_by_path(need.import, *origin.binary) &&
                          !is_found_by_name(plan, file, need, loaded);
      if (misses && !isolates) {
        repairs.require(
            plan, file,
            "its import " + printable(need.import) + " would not reach the bundled copy",
            "it now imports " + printable(path), "link it as " + printable(path));
      }
      if (misses || isolates) {
        origin.edits.replace_needed.emplace(std::exchange(need.import, path), path);
      }
    }
    repair_swift_imports(plan, file, repairs);
  }
}

}  // namespace nb::pack
