// What a group cannot do for an ELF library. docs/packing.md lists the cases.
#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "format/closure.hpp"
#include "format/platform.hpp"
#include "plan/policy.hpp"
#include "plan/scopes.hpp"
#include "plan/search.hpp"
#include "repair/repair.hpp"
#include "repair/run_paths.hpp"

namespace nb::pack {
namespace {

bool is_plugin(const File& file) { return file.kind == FileKind::plugin; }

bool searches_beside(const Origin& origin) {
  return !origin.run_paths().empty() && is_origin(origin.run_paths().front());
}

/// A DT_RPATH also serves the libraries that it loads, and beats LD_LIBRARY_PATH.
bool passes_origin_on(const Origin& origin) {
  return searches_beside(origin) &&
         (!origin.edits.run_paths.empty() || origin.binary->elf->inheritable_run_paths);
}

void lead_with_origin(Origin& origin) {
  std::vector<std::string> run_paths = origin.run_paths();
  std::erase_if(run_paths, is_origin);
  run_paths.insert(run_paths.begin(), "$ORIGIN");
  origin.edits.run_paths = std::move(run_paths);
}

void add_origin(Plan& plan, std::size_t file, const std::string& fault, RepairLog& repairs) {
  if (!searches_beside(plan.origins[file]) &&
      repairs.allow(plan, file, fault, "$ORIGIN now leads its run paths",
                    "link it with -Wl,-rpath,'$ORIGIN'")) {
    lead_with_origin(plan.origins[file]);
  }
}

/// The linker records a path in place of a name when it is given a library with no SONAME.
void replace_path_imports(Plan& plan, std::size_t file, RepairLog& repairs) {
  for (Need& need : plan.variant.files[file].needs) {
    const std::string name = base_name(need.import);
    if (name != need.import) {
      repairs.require(plan, file, "imports by the path " + printable(need.import),
                      "it now imports " + printable(name), "give that library a SONAME");
      plan.origins[file].edits.replace_needed.emplace(std::exchange(need.import, name), name);
    }
  }
}

/// What native code opens is no member of a group, and inherits no run path from its opener.
void repair_siblings(Plan& plan, const SearchScope& scope, const Closure& preloaded,
                     bool has_other_plugins, RepairLog& repairs) {
  const std::size_t plugin = scope.files().front();
  for (const std::size_t file : scope.files()) {
    const Origin& origin = plan.origins[file];
    const bool inherits = file != plugin && origin.binary->run_paths.empty() &&
                          passes_origin_on(plan.origins[plugin]);
    if (inherits || preloaded.contains(file)) {
      continue;
    }
    const std::vector<Import>& imports = origin.binary->imports;
    const auto unmet = std::find_if(imports.begin(), imports.end(), [&](const Import& import) {
      const auto needed = plan.variant.library_named(base_name(import.name));
      return needed && (!preloaded.contains(*needed) || is_musl(plan.platform));
    });
    if (unmet != imports.end()) {
      add_origin(plan, file,
                 "can be opened by a sibling's dlopen, and needs " + printable(unmet->name),
                 repairs);
    } else if (origin.binary->calls_dlopen && has_other_plugins && !is_musl(plan.platform)) {
      add_origin(plan, file, "can be opened by a sibling's dlopen, and calls dlopen too", repairs);
    }
  }
}

/// Whether a program, in whose process nothing is loaded beforehand, may open the plug-ins.
bool has_program_that_opens(const Plan& plan) {
  std::vector<std::size_t> programs;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (plan.is_program(file)) {
      programs.push_back(file);
    }
  }
  const std::vector<std::size_t> files = Closure(plan.variant, programs).files();
  return std::any_of(files.begin(), files.end(),
                     [&](std::size_t file) { return plan.origins[file].binary->calls_dlopen; });
}

void repair_opened(Plan& plan, RunPaths& run_paths, RepairLog& repairs) {
  const std::vector<File>& files = plan.variant.files;
  const Closure preloaded(plan.variant, plan.variant.entries);
  const bool has_other_plugins = std::count_if(files.begin(), files.end(), is_plugin) > 1;
  const bool for_programs = has_program_that_opens(plan);
  const ImportGraph graph(plan);
  for (std::size_t root = 0; root < plan.size(); ++root) {
    if (!plan.is_program(root) && (!is_plugin(files[root]) || !has_another_opener(plan, root))) {
      continue;
    }
    const SearchScope scope = graph.scope_of(root);
    if (plan.is_program(root) || for_programs) {
      run_paths.lead_to_imports(scope, nullptr);
    }
    if (std::any_of(scope.files().begin(), scope.files().end(), [&](std::size_t file) {
          return files[file].is_nested() || plan.origins[file].keeps_its_place;
        })) {
      run_paths.lead_to_imports(scope, is_musl(plan.platform) ? nullptr : &preloaded);
    } else if (!plan.is_program(root)) {
      repair_siblings(plan, scope, preloaded, has_other_plugins, repairs);
    }
  }
}

/// A caller of dlopen that has no run path gets the group's. One of its own would come first.
void repair_openers(Plan& plan, bool isolate, RepairLog& repairs) {
  // For each folder with plug-ins, whether one was put there. In a tree the others are found as
  // they were.
  std::map<std::string, bool> plugin_folders;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    if (is_plugin(plan.variant.files[file])) {
      plugin_folders[folder_of(plan.variant.files[file].name)] |=
          !plan.origins[file].keeps_its_place;
    }
  }
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    const auto beside = plugin_folders.find(folder_of(plan.variant.files[file].name));
    const bool has_plugins =
        beside != plugin_folders.end() && (beside->second || !origin.keeps_its_place);
    if (!origin.binary->calls_dlopen || plan.size() == 1 || is_musl(plan.platform)) {
      continue;
    }
    if (isolate && !is_kept(plan, file)) {
      // No sibling answers to its old name any more, so the directory must be searched, and first.
      if (!passes_origin_on(origin)) {
        lead_with_origin(origin);
      }
    } else if ((has_plugins || isolate) && !origin.binary->run_paths.empty()) {
      add_origin(plan, file, "calls dlopen, and has run paths that lead away from its siblings",
                 repairs);
    }
  }
}

}  // namespace

void repair_imports(Plan& plan, bool isolate, RepairLog& repairs) {
  RunPaths run_paths(plan, repairs);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    replace_path_imports(plan, file, repairs);
    run_paths.make_relative(file);
  }
  repair_openers(plan, isolate, repairs);
  repair_opened(plan, run_paths, repairs);
}

void clear_execstacks(Plan& plan, Diagnostics& diagnostics) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    if (origin.binary->elf->executable_stack && !is_kept(plan, file)) {
      origin.edits.clear_execstack = true;
      diagnostics.note(plan.about(file) + "asks for an executable stack" +
                       detail("repaired", "it no longer does, in the bundle's copy"));
    }
  }
}

bool imports_need_groups(const Plan& plan) {
  const std::vector<File>& files = plan.variant.files;
  if (plan.variant.is_tree()) {
    return true;
  }
  const bool has_plugins = std::any_of(files.begin(), files.end(), is_plugin);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    const Origin& origin = plan.origins[file];
    const auto is_preloaded = [&](const Need& need) {
      return need.file < file && plan.origins[need.file].soname() == need.import &&
             !is_musl(plan.platform);
    };
    if (!plan.is_program(file) && !searches_beside(origin) &&
        ((has_plugins && origin.binary->calls_dlopen && plan.size() > 1) ||
         !std::all_of(files[file].needs.begin(), files[file].needs.end(), is_preloaded))) {
      return true;
    }
  }
  return false;
}

}  // namespace nb::pack
