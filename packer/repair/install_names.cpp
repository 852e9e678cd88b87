// Repairs the imports of Mach-O files. dyld resolves an import to any loaded library that has
// exactly that install name, and otherwise treats it as a path.
#include <algorithm>

#include "base/names.hpp"
#include "base/text.hpp"
#include "repair/repair.hpp"
#include "search/policy.hpp"
#include "search/search.hpp"

namespace nb::pack {
namespace {

/// Returns whether `path`, as an import of `file`, resolves to the bundled library in `need`.
bool leads_to(const Plan& plan, std::size_t file, const std::string& path, const Need& need) {
  constexpr std::string_view program = "@executable_path";
  const std::size_t start =
      plan.is_program(file) && path.starts_with(program) ? program.size() : origin_prefix(path);
  const std::optional<std::string> name =
      name_along(folder_of(plan.variant.files[file].name), path.substr(start));
  return start > 0 && name &&
         std::ranges::count(plan.variant.files[need.file].all_names(), *name) > 0;
}

bool is_found_by_path(const Plan& plan, std::size_t file, const Need& need) {
  const auto leads_there = [&](const std::string& run_path) {
    return leads_to(plan, file, run_path + need.import.substr(need.import.find('/')), need);
  };
  return leads_to(plan, file, need.import, need) ||
         (need.import.starts_with("@rpath/") &&
          std::ranges::any_of(plan.origins[file].binary->run_paths, leads_there));
}

/// Returns whether the import is the install name of a library that is loaded earlier. If native
/// code opens a plug-in directly, only the entries and their dependencies have been loaded.
bool is_found_by_name(const Plan& plan, std::size_t file, const Need& need, const Closure& loaded) {
  return need.import == plan.origins[need.file].binary->own_name && need.file < file &&
         (!need.import.starts_with('@') || need.import.starts_with("@rpath/")) &&
         (loaded.contains(need.file) || !may_be_opened_natively(plan, file));
}

std::string path_to(const Plan& plan, std::size_t file, const Need& need) {
  return "@loader_path/" +
         way_from(folder_of(plan.variant.files[file].name), imported_name(plan.variant, need));
}

/// Records that `import` becomes `path`, and returns the spelling that was used. dyld refuses a
/// file that imports one path twice, and removing an import would renumber the others. So a second
/// import of the same library gets an equivalent spelling, such as @loader_path/./libz.dylib.
std::string replace_import(Origin& origin, const std::string& import, std::string path) {
  std::map<std::string, std::string>& replaced = origin.edits.replace_needed;
  const auto has_path = [&](const Import& other) {
    const auto known = replaced.find(other.name);
    return other.name != import && (known == replaced.end() ? other.name : known->second) == path;
  };
  while (std::ranges::any_of(origin.binary->imports, has_path)) {
    path.insert(path.rfind('/'), "/.");
  }
  return replaced.emplace(import, path).first->second;
}

/// Unless an import is a path to the bundled copy, dyld may resolve it to a host library with the
/// same install name. We want that only for a library that a process can have just once.
bool should_import_by_path(const Plan& plan, std::size_t file, const Need& need) {
  return !leads_to(plan, file, need.import, need) &&
         !is_once_per_process(need.import, plan.platform);
}

/// Returns whether the file has imports to rewrite as paths, and may be edited so. Without
/// --isolate, it must not be a program, the paths must fit in the header, and the edit must not
/// void a signature that was made with a certificate.
bool can_import_by_path(const Plan& plan, std::size_t file) {
  Origin trial = plan.origins[file];
  for (const Need& need : plan.variant.files[file].needs) {
    if (should_import_by_path(plan, file, need)) {
      replace_import(trial, need.import, path_to(plan, file, need));
    }
  }
  return !trial.is_kept() && !trial.edits.replace_needed.empty() &&
         (plan.variant.isolate || (!plan.is_program(file) && can_edit_without_loss(plan, trial)));
}

/// Makes imports of macOS's Swift runtime absolute if the library has no run path to it. Such a
/// library relies on the executable's run paths, and a JVM has none that lead there.
void repair_swift_imports(Plan& plan, std::size_t file, RepairLog& repairs) {
  Origin& origin = plan.origins[file];
  for (SystemNeed& need : plan.variant.files[file].system) {
    if (need.builtin && need.name.starts_with("@rpath/") &&
        !searches_swift_folder(*origin.binary)) {
      const std::string path = std::string(swift_folder) + '/' + leaf_of(need.name);
      repairs.require(plan, file, "has no run path that leads to " + printable(need.name),
                      "it now imports " + printable(path),
                      "link it with -rpath " + std::string(swift_folder));
      need.name = replace_import(origin, need.name, path);
    }
  }
}

}  // namespace

void repair_install_names(Plan& plan, RepairLog& repairs) {
  const Closure loaded(plan.variant, plan.variant.entries);
  const Closure in_programs = files_of_programs(plan);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    const bool can_use_paths = can_import_by_path(plan, file);
    for (Need& need : plan.variant.files[file].needs) {
      const std::string path = path_to(plan, file, need);
      const bool is_made_private = can_use_paths && should_import_by_path(plan, file, need);
      const bool is_unreachable =
          !is_found_by_path(plan, file, need) &&
          (in_programs.contains(file) || !is_found_by_name(plan, file, need, loaded));
      if (is_unreachable && !is_made_private) {
        repairs.require(
            plan, file,
            "its import " + printable(need.import) + " would not reach the bundled copy",
            "it now imports " + printable(path), "link it as " + printable(path));
      }
      if (is_unreachable || is_made_private) {
        need.import = replace_import(origin, need.import, path);
      }
    }
    repair_swift_imports(plan, file, repairs);
  }
}

}  // namespace nb::pack
