// Repairs the imports and run paths (DT_RPATH and DT_RUNPATH) of ELF files. The OS loader depends
// on them whenever it loads a file without our runtime.
#include <algorithm>
#include <utility>

#include "base/names.hpp"
#include "base/text.hpp"
#include "format/file_names.hpp"
#include "format/platform.hpp"
#include "repair/repair.hpp"
#include "search/search.hpp"

namespace nb::pack {
namespace {

std::string from_origin(const File& file, const std::string& folder) {
  return name_in("$ORIGIN", way_from(folder_of(file.name), folder));
}

/// Returns whether a run path leads above the bundle's directory, or starts at the working one.
bool leaves_bundle(const File& file, const std::string& run_path) {
  const std::size_t start = origin_prefix(run_path);
  return start > 0 ? !name_along(folder_of(file.name), run_path.substr(start))
                   : !run_path.starts_with('/');
}

std::optional<std::string> run_path_out_of_bundle(const Plan& plan, std::size_t file) {
  for (const std::string& run_path : plan.origins[file].run_paths()) {
    if (leaves_bundle(plan.variant.files[file], run_path)) {
      return run_path;
    }
  }
  return std::nullopt;
}

/// Returns whether the file will have a DT_RUNPATH, which turns off inherited run paths.
bool has_runpath(const Origin& origin) {
  return !origin.run_paths().empty() && origin.edits.run_paths.empty() &&
         !origin.binary->elf->inheritable_run_paths;
}

/// Returns new run paths for `file`: the folders of `needs`, then its old ones that are safe.
std::vector<std::string> run_paths_for(const Plan& plan, std::size_t file,
                                       const std::vector<Need>& needs) {
  const File& importer = plan.variant.files[file];
  std::vector<std::string> run_paths;
  const auto add = [&](const std::string& path) {
    if (!leaves_bundle(importer, path) && std::ranges::count(run_paths, path) == 0) {
      run_paths.push_back(path);
    }
  };
  for (const Need& need : needs) {
    add(from_origin(importer, folder_of(imported_name(plan.variant, need))));
  }
  std::ranges::for_each(plan.origins[file].run_paths(), add);
  if (run_paths.empty()) {
    add("$ORIGIN");  // An empty Edits::run_paths would leave the old ones in place.
  }
  return run_paths;
}

/// Follows run paths through the bundle as the loader will.
class RunPathSearch {
 public:
  explicit RunPathSearch(const Plan& plan) : plan_(plan), folders_(folders_in(plan.variant)) {
    folders_.insert("");
    for (std::size_t file = 0; file < plan.size(); ++file) {
      for (const std::string& name : plan.variant.files[file].all_names()) {
        files_.emplace(name, file);
      }
    }
  }

  /// Returns the imports of `file` that the loader may not find when it loads `root`.
  [[nodiscard]] std::vector<Need> unfound_imports(std::size_t file, std::size_t root) const {
    std::vector<SearchFolder> folders;
    add_folders_of(file, folders);
    if (file != root && !has_runpath(plan_.origins[file]) && !has_runpath(plan_.origins[root])) {
      add_folders_of(root, folders);
    }
    const std::vector<std::string> imports = import_names(plan_.origins[file]);
    std::vector<Need> needs = plan_.variant.files[file].needs;
    std::erase_if(needs, [&](const Need& need) {
      return std::ranges::count(imports, need.import) == 0 || finds(folders, need);
    });
    return needs;
  }

 private:
  /// A folder of the bundle, or nullopt for one outside it, whose content is unknown.
  using SearchFolder = std::optional<std::string>;

  void add_folders_of(std::size_t file, std::vector<SearchFolder>& folders) const {
    for (const std::string& run_path : plan_.origins[file].run_paths()) {
      const std::size_t start = origin_prefix(run_path);
      SearchFolder folder = start == 0 ? SearchFolder() : folder_of(plan_.variant.files[file].name);
      bool exists = true;
      for (const std::string& part : split(run_path.substr(start), '/')) {
        folder = folder ? name_along(*folder, part) : folder;
        if (const auto link = plan_.variant.links.find(folder.value_or(""));
            link != plan_.variant.links.end()) {
          folder = link->second;
        }
        exists = exists && (!folder || folders_.contains(*folder));
      }
      if (exists) {
        folders.push_back(folder);
      }
    }
  }

  /// Returns whether a search through these folders is sure to end at the bundled library.
  [[nodiscard]] bool finds(const std::vector<SearchFolder>& folders, const Need& need) const {
    for (const SearchFolder& folder : folders) {
      if (!folder) {
        return false;
      }
      if (const auto found = files_.find(name_in(*folder, need.import)); found != files_.end()) {
        return found->second == need.file;
      }
    }
    return false;
  }

  const Plan& plan_;
  std::map<std::string, std::size_t> files_;
  std::set<std::string> folders_;
};

/// Replaces imports that are paths. The linker records a path for a library that has no SONAME.
void replace_path_imports(Plan& plan, std::size_t file, RepairLog& repairs) {
  for (Need& need : plan.variant.files[file].needs) {
    const std::string name = leaf_of(need.import);
    if (name != need.import) {
      repairs.require(plan, file, "imports by the path " + printable(need.import),
                      "it now imports " + printable(name), "give that library a SONAME");
      plan.origins[file].edits.replace_needed.emplace(std::exchange(need.import, name), name);
    }
  }
}

/// Rewrites absolute run paths that point into the installation, so that they start at $ORIGIN.
void make_run_paths_relative(Plan& plan, std::size_t file, RepairLog& repairs) {
  const Install install(plan.contents.prefix);
  Origin& origin = plan.origins[file];
  std::vector<std::string> run_paths = origin.run_paths();
  for (std::string& path : run_paths) {
    const auto folder = path.starts_with('/') ? install.name_of(Path(path) / ".") : std::nullopt;
    const std::string relative = folder ? from_origin(plan.variant.files[file], *folder) : "";
    if (folder && repairs.allow(plan, file, "has the run path " + printable(path),
                                "it is now " + printable(relative),
                                "link it with -Wl,-rpath,'" + printable(relative) + "'")) {
      path = relative;
    }
  }
  if (run_paths != origin.run_paths()) {
    origin.edits.run_paths = std::move(run_paths);
  }
}

/// Returns the imports that `file` must get run paths for, if the OS loader opens `scope` when only
/// the files in `preloaded` are loaded.
std::vector<Need> imports_to_repair(const Plan& plan, const RunPathSearch& search,
                                    const SearchScope& scope, std::size_t file,
                                    const Closure& preloaded) {
  const std::size_t root = scope.files().front();
  std::vector<Need> unfound = search.unfound_imports(file, root);
  // The root's DT_RPATH is inherited, so one edit there serves all the libraries that have no run
  // path of their own.
  for (const std::size_t other : file == root ? scope.files() : std::vector<std::size_t>()) {
    if (other != root && plan.origins[other].run_paths().empty() && !preloaded.contains(other)) {
      std::ranges::copy(search.unfound_imports(other, root), std::back_inserter(unfound));
    }
  }
  std::erase_if(unfound, [&](const Need& need) { return preloaded.contains(need.file); });
  return unfound;
}

/// The runtime is not involved when a program starts, or when native code opens a plug-in with
/// dlopen. So this makes the run paths alone lead to every file of the scope that is not preloaded.
void make_imports_findable(Plan& plan, const RunPathSearch& search, const SearchScope& scope,
                           const Closure& preloaded, RepairLog& repairs) {
  const std::size_t root = scope.files().front();
  const bool is_program = plan.is_program(root);
  for (const std::size_t file : scope.files()) {
    if (file != root && preloaded.contains(file)) {
      continue;
    }
    const std::vector<Need> unfound = imports_to_repair(plan, search, scope, file, preloaded);
    // A run path that leaves the bundle could make a program look for system libraries in the temp
    // folder, where any user can plant one.
    const auto outside = is_program ? run_path_out_of_bundle(plan, file) : std::nullopt;
    if (unfound.empty() && !outside) {
      continue;
    }
    const std::string fault =
        (is_program ? "runs in a process of its own, and " : "can be opened by its path, and ") +
        (unfound.empty() ? "its run path " + printable(*outside) + " leaves the bundle"
                         : "would not find the bundled " + printable(unfound.front().import));
    const std::vector<std::string> run_paths = run_paths_for(plan, file, unfound);
    const std::string list = printable(joined(run_paths, ":"));
    const std::string remedy = "its run path is now " + list;
    const std::string relink = "link it with -Wl,-rpath,'" + list + "'";
    if (is_program) {
      repairs.require(plan, file, fault, remedy, relink);
    }
    if (is_program || repairs.allow(plan, file, fault, remedy, relink)) {
      plan.origins[file].edits.run_paths = run_paths;
    }
  }
}

void repair_natively_opened(Plan& plan, const RunPathSearch& search, RepairLog& repairs) {
  const Closure nothing(plan.variant, {});
  const Closure entries(plan.variant, plan.variant.entries);
  // A program that calls dlopen may open the plug-ins too, and musl does not recognise a loaded
  // library by its name. In both cases a plug-in cannot count on the entries' libraries.
  const auto calls_dlopen = [&](std::size_t file) {
    return plan.origins[file].binary->calls_dlopen;
  };
  const bool plugins_are_alone =
      is_musl(plan.platform) || std::ranges::any_of(files_of_programs(plan).files(), calls_dlopen);
  const ImportGraph graph(plan);
  for (std::size_t root = 0; root < plan.size(); ++root) {
    if (plan.is_program(root) || (plan.is_plugin(root) && may_be_opened_natively(plan, root))) {
      make_imports_findable(plan, search, graph.scope_of(root),
                            plan.is_program(root) || plugins_are_alone ? nothing : entries,
                            repairs);
    }
  }
}

}  // namespace

void repair_imports(Plan& plan, RepairLog& repairs) {
  const RunPathSearch search(plan);
  const std::vector<bool> renamed = files_to_rename(plan);
  for (std::size_t file = 0; file < plan.size(); ++file) {
    replace_path_imports(plan, file, repairs);
    make_run_paths_relative(plan, file, repairs);
    // A library loses the run paths that leave the bundle, and gets one for each private import
    // that it would not find. This is routine, so it is not reported as a repair.
    const std::vector<Need> unfound = search.unfound_imports(file, file);
    const auto is_renamed = [&](const Need& need) { return renamed[need.file]; };
    if (!plan.origins[file].is_kept() && !plan.is_program(file) &&
        (std::ranges::any_of(unfound, is_renamed) || run_path_out_of_bundle(plan, file))) {
      plan.origins[file].edits.run_paths = run_paths_for(plan, file, unfound);
    }
  }
  repair_natively_opened(plan, search, repairs);
}

}  // namespace nb::pack
