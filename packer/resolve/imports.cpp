// Follows imports: for each one, it either finds the library and adds it to the plan, or records
// that the user's system must provide it.
#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "format/platform.hpp"
#include "resolve/resolve.hpp"
#include "search/policy.hpp"
#include "util/glob.hpp"

namespace nb::pack {
namespace {

/// The search for one import. Each step returns whether it has settled the import.
struct ImportSearch {
  Resolver& resolver;
  std::size_t importer;
  const Import& import;
  Plan& plan = resolver.plan;
  const Search& search = resolver.search;
  LibrarySet& libraries = resolver.libraries;
  std::string leaf = leaf_of(import.name);
  Provider provider = provider_of(import.name, plan.platform);
  SearchResult lookup = {};

  /// Tries the inputs, the system library rules and then the folders near the importer.
  bool look_nearby() {
    // A run path to macOS's own Swift runtime wins over any copy that lies near the inputs.
    if (provider == Provider::os_unless_shipped &&
        searches_swift_folder(*libraries.found(importer).binary)) {
      provider = Provider::os;
    }
    const bool is_os_path = provider == Provider::os && import.name.starts_with('/');
    const std::vector<std::size_t> known = libraries.named(leaf, false);
    if (!is_os_path && !known.empty() && plan.origins[known.front()].is_input) {
      return bind_as_installed() || bind_to_known(false);
    }
    if (matches_any(plan.contents.system, import.name, plan.platform) ||
        (provider != Provider::nobody && !may_be_shipped(provider))) {
      require_from_system();
      return true;
    }
    if (provider == Provider::nobody && bind_as_installed()) {
      return true;
    }
    std::vector<Path> folders = nearby_folders();
    if (may_be_shipped(provider)) {
      // Only a copy that comes with the inputs is packed, and never the build machine's own.
      std::erase_if(folders, [&](const Path& folder) { return search.is_system_folder(folder); });
    }
    return look_in(folders);
  }

  bool look_in_system() {
    if (bind_to_known(false)) {
      return true;
    }
    if (may_be_shipped(provider)) {
      require_from_system();
      return true;
    }
    return look_in(search.system_folders());
  }

  bool look_in(const std::vector<Path>& folders) {
    search.look_in(folders, leaf, lookup);
    if (!lookup.broken.empty()) {
      resolver.diagnostics.error(lookup.broken + needed_by());
      resolver.is_complete = false;
    } else if (lookup.found) {
      bind(libraries.add(*lookup.found, NameSource::import, importer));
    }
    return lookup.found || !lookup.broken.empty();
  }

  /// If the importer keeps its place in a folder tree, this binds the import to the library that
  /// the OS loader would find in that tree, even if another folder has a library of the same name.
  bool bind_as_installed() {
    if (!plan.origins[importer].keeps_layout) {
      return false;
    }
    const FoundLibrary& user = libraries.found(importer);
    std::vector<Path> folders = search.folders_for(folder_of(import.name), user);
    add_run_path_folders(folders);
    if (is_windows(plan.platform)) {
      folders.push_back(user.path.parent_path());
    }
    SearchResult in_tree;
    search.look_in(folders, leaf, in_tree);
    const std::optional<FoundLibrary>& found = in_tree.found;
    if (!found || !(resolver.install.name_of(found->path) || libraries.with_bytes(found->bytes))) {
      return false;
    }
    bind(libraries.add(*found, NameSource::import, importer));
    return true;
  }

  /// Binds the import to a library of that name that is in the plan already, if there is one.
  bool bind_to_known(bool with_all_plugins) {
    const std::vector<std::size_t> known = libraries.named(leaf, with_all_plugins);
    // Two ordinary libraries of one name also collide in the bundle, and check_loadable reports
    // that.
    const auto avoids_collision = [&](std::size_t library) {
      return plan.origins[library].keeps_layout || plan.is_plugin(library);
    };
    if (known.size() > 1 && (avoids_collision(known[0]) || avoids_collision(known[1]))) {
      resolver.diagnostics.error(plan.about(importer) + "imports " + printable(import.name) +
                                 ", which two libraries answer to" +
                                 detail("one", shown(plan.origins[known[0]].found_at)) +
                                 detail("the other", shown(plan.origins[known[1]].found_at)) +
                                 detail("fix",
                                        "leave one out with --exclude, or link to the right one "
                                        "under that name, beside the importer"));
    }
    if (!known.empty()) {
      bind(known.front());
    }
    return !known.empty();
  }

  void bind(std::size_t library) {
    // Windows ignores case, so there the file keeps its own spelling.
    if (!is_windows(plan.platform)) {
      libraries.add_import_name(library, leaf);
    }
    plan.variant.files[importer].needs.push_back({import.name, library});
  }

  void require_from_system() {
    const bool builtin = provider == Provider::os || provider == Provider::os_unless_shipped;
    SystemNeed need{import.name, import.versions, {}, import.optional, builtin};
    std::ranges::sort(need.versions);
    // Such a library may lie outside the default folders, so the runtime also tries the run paths.
    if (provider == Provider::nobody || provider == Provider::jvm) {
      std::ranges::copy_if(libraries.found(importer).binary->run_paths,
                           std::back_inserter(need.search),
                           [](const std::string& path) { return path.starts_with('/'); });
    }
    plan.variant.files[importer].system.push_back(std::move(need));
  }

  /// Lists the folders to search, in order: the import's own path, the inputs' folders, the run
  /// paths, -L, the installation, and the importer's folder.
  [[nodiscard]] std::vector<Path> nearby_folders() const {
    const FoundLibrary& user = libraries.found(importer);
    const Path folder_part = import.name.substr(0, import.name.size() - leaf.size());
    std::vector<Path> folders = search.folders_for(text_of(folder_part.parent_path()), user);
    folders.push_back(libraries.found(libraries.chain_to(importer).front()).path.parent_path());
    folders.insert(folders.end(), resolver.input_folders.begin(), resolver.input_folders.end());
    add_run_path_folders(folders);
    std::ranges::copy(plan.contents.library_path, std::back_inserter(folders));
    for (const char* usual : {"lib", "lib64", "bin"}) {
      if (resolver.install.exists() && is_folder(resolver.install.path_of(usual))) {
        folders.push_back(plan.contents.prefix / usual);
      }
    }
    if (std::ranges::count(search.system_folders(), user.path.parent_path()) == 0) {
      folders.push_back(user.path.parent_path());
    }
    return folders;
  }

  /// Appends the importer's run paths, and then those that it inherits from its own importers.
  void add_run_path_folders(std::vector<Path>& folders) const {
    constexpr std::string_view rpath = "@rpath/";
    const Path below =
        import.name.starts_with(rpath) ? folder_of(import.name.substr(rpath.size())) : "";
    const std::vector<std::size_t> chain = libraries.chain_to(importer);
    for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
      const FoundLibrary& user = libraries.found(*link);
      if (*link != importer && user.binary->elf && !user.binary->elf->inheritable_run_paths) {
        continue;
      }
      for (const std::string& run_path : user.binary->run_paths) {
        for (const Path& folder : search.folders_for(run_path, user)) {
          folders.push_back(below.empty() ? folder : folder / below);
        }
      }
    }
  }

  [[nodiscard]] std::string needed_by() const {
    std::string chain;
    for (const std::size_t link : libraries.chain_to(importer)) {
      chain += shown(libraries.found(link).path.filename()) + " -> ";
    }
    return detail("needed by", chain + printable(import.name));
  }

  /// Reports that the import was not found. It is only a warning if the bundle can do without it.
  void report_missing() {
    if (is_debug_runtime(import.name, plan.platform)) {  // check_hazards reports the Debug build
      require_from_system();
      return;
    }
    std::string details = needed_by() + detail("searched", joined(lookup.searched));
    for (const std::string& rejected : lookup.rejected) {
      details += detail("rejected", rejected);
    }
    details +=
        detail("fix", "name its folder with -L, or leave it to the user's system with --system " +
                          printable(leaf));
    const std::string start = plan.about(importer) + "cannot find " + printable(import.name);
    const std::string cause = "no " + printable(import.name);
    // A data folder may well hold a module that is never loaded.
    if (import.optional || plan.origins[libraries.chain_to(importer).front()].may_be_unused) {
      const char* effect = import.optional ? ", which it loads only when it is used"
                                           : ", without which it will not load";
      resolver.diagnostics.warning(start + effect + details, cause);
      require_from_system();
    } else {
      resolver.diagnostics.error(start + " for " + plan.platform + details, cause);
      resolver.diagnostics.suggest("--system", literal_glob(leaf));
      resolver.is_complete = false;
    }
  }
};

}  // namespace

void follow_imports(Resolver& resolver) {
  // The system's folders are searched only after every pending import was tried nearby. That way, a
  // copy that one importer finds through its run path also serves an importer that has none.
  std::deque<ImportSearch> not_nearby;
  std::vector<ImportSearch> not_found;
  while (resolver.next_importer < resolver.plan.size() || !not_nearby.empty()) {
    if (resolver.next_importer < resolver.plan.size()) {
      const std::size_t importer = resolver.next_importer++;
      for (const Import& import : resolver.libraries.found(importer).binary->imports) {
        if (ImportSearch search{resolver, importer, import}; !search.look_nearby()) {
          not_nearby.push_back(std::move(search));
        }
      }
    } else {
      if (!not_nearby.front().look_in_system()) {
        not_found.push_back(not_nearby.front());
      }
      not_nearby.pop_front();
    }
  }
  // A library that was added after an import's search had failed may still satisfy that import.
  for (ImportSearch& search : not_found) {
    if (!search.bind_to_known(true)) {
      search.report_missing();
    }
  }
}

}  // namespace nb::pack
