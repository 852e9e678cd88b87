#include "plan/resolve.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/platform.hpp"
#include "plan/library_set.hpp"
#include "plan/policy.hpp"
#include "read/glob.hpp"

namespace nb::pack {
namespace {

class Resolver {
 public:
  Resolver(Plan& plan, const Search& search, Files& files, Diagnostics& diagnostics)
      : plan_(plan), search_(search), diagnostics_(diagnostics), libraries_(plan.platform, files) {}

  void add_input(const Input& input) {
    const std::string name = text_of(input.path.filename());
    if (!input.named && stays_on_the_system(input)) {
      diagnostics_.note(shown(input.path) + ": not packed: it is the user's system's to provide");
      return;
    }
    const std::size_t library = add(search_.locate(input.path, *input.binary), name,
                                    input.named ? Claim::given : Claim::in_folder, std::nullopt);
    if (input.plugin) {
      plan_.variant.files[library].kind = FileKind::plugin;
    } else if (input.named) {
      plan_.variant.entries.push_back(library);
    }
    input_folders_.insert(input.path.parent_path());
    input_count_ = libraries_.size();
  }

  /// The system's folders come last for the whole graph, so that a copy that one importer finds
  /// along its run path also serves an importer that has none.
  bool follow_imports() {
    for (std::size_t next = 0; next < libraries_.size() || !postponed_.empty();) {
      if (next < libraries_.size()) {
        for (const Import& import : libraries_.located(next).binary->imports) {
          look_nearby(next, import);
        }
        ++next;
      } else {
        look_in_system(postponed_.front());
        postponed_.pop_front();
      }
    }
    // A library that turned up later may serve an import that was given up on.
    bool complete = true;
    for (const Pending& pending : unresolved_) {
      const bool bound = pending.lookup.broken.empty() && bind_to_known(pending);
      complete = (bound || give_up(pending)) && complete;
    }
    return complete;
  }

  void finish() {
    for (std::size_t library = 0; library < libraries_.size(); ++library) {
      libraries_.name(library, plan_.variant.files[library]);
    }
    std::erase_if(plan_.variant.entries, [&](std::size_t entry) {
      return plan_.variant.files[entry].kind == FileKind::plugin;
    });
  }

 private:
  struct Pending {
    std::size_t importer;
    const Import* import;
    Lookup lookup;
  };

  /// A folder may hold a stub of the GPU driver or a copy of libc, which nobody means to ship.
  [[nodiscard]] bool stays_on_the_system(const Input& input) const {
    const auto stays = [&](const std::string& name) {
      const Provider provider = provider_of(base_name(name), plan_.platform);
      return provider == Provider::libc || provider == Provider::gpu_driver ||
             provider == Provider::jvm ||
             (!name.empty() && matches_any(plan_.contents.system, name, plan_.platform));
    };
    return stays(text_of(input.path.filename())) || stays(input.binary->own_name);
  }

  std::size_t add(const Located& located, const std::string& name, Claim claim,
                  std::optional<std::size_t> importer) {
    const std::size_t library = libraries_.add(located, name, claim);
    if (library == plan_.size()) {
      plan_.origins.push_back({located.path, located.bytes, located.binary, {}});
      File& file = plan_.variant.files.emplace_back();
      file.jni = located.binary->jni;
      file.min_os = located.binary->min_os;
      first_importer_.push_back(importer);
    }
    return library;
  }

  void bind(const Pending& pending, std::size_t library) {
    // Windows ignores case, so there the file keeps its own spelling.
    if (!is_windows(plan_.platform)) {
      libraries_.claim(library, base_name(pending.import->name), Claim::imported);
    }
    plan_.variant.files[pending.importer].needs.push_back({pending.import->name, library});
  }

  bool bind_to_known(const Pending& pending) {
    const auto known = libraries_.find(base_name(pending.import->name));
    if (known) {
      bind(pending, *known);
    }
    return known.has_value();
  }

  bool bind_to_found(const Pending& pending) {
    const std::optional<Located>& found = pending.lookup.found;
    if (found) {
      bind(pending,
           add(*found, text_of(found->path.filename()), Claim::imported, pending.importer));
    }
    return found.has_value();
  }

  void require_from_system(std::size_t importer, const Import& import, Provider provider) {
    SystemNeed need{import.name,
                    import.versions,
                    {},
                    import.optional,
                    provider == Provider::os || provider == Provider::os_unless_shipped};
    std::sort(need.versions.begin(), need.versions.end());
    if (provider == Provider::nobody || provider == Provider::jvm) {
      const std::vector<std::string>& paths = libraries_.located(importer).binary->run_paths;
      std::copy_if(paths.begin(), paths.end(), std::back_inserter(need.search),
                   [](const std::string& path) { return path.starts_with('/'); });
    }
    plan_.variant.files[importer].system.push_back(std::move(need));
  }

  void look_nearby(std::size_t importer, const Import& import) {
    Pending pending{importer, &import, {}};
    const std::string name = base_name(import.name);
    const Provider provider = provider_for(importer, import);
    const bool is_os_path = provider == Provider::os && import.name.starts_with('/');
    const bool is_declared = matches_any(plan_.contents.system, import.name, plan_.platform);
    if (!is_os_path && libraries_.find(name).value_or(input_count_) < input_count_) {
      bind_to_known(pending);
    } else if (is_declared || (provider != Provider::nobody && !may_be_shipped(provider))) {
      require_from_system(importer, import, provider);
    } else {
      std::vector<Path> folders = nearby_folders(importer, import.name);
      if (may_be_shipped(provider)) {
        std::erase_if(folders, [&](const Path& folder) { return search_.is_systems(folder); });
      }
      search_.look_in(folders, name, pending.lookup);
      if (!pending.lookup.broken.empty()) {
        unresolved_.push_back(std::move(pending));
      } else if (!bind_to_found(pending)) {
        postponed_.push_back(std::move(pending));
      }
    }
  }

  /// A run path into macOS's own folder comes before any copy of Swift's runtime that lies about.
  [[nodiscard]] Provider provider_for(std::size_t importer, const Import& import) const {
    const Provider provider = provider_of(import.name, plan_.platform);
    return provider == Provider::os_unless_shipped &&
                   searches_swift_folder(*libraries_.located(importer).binary)
               ? Provider::os
               : provider;
  }

  void look_in_system(Pending& pending) {
    if (bind_to_known(pending)) {
      return;
    }
    if (const Provider provider = provider_of(pending.import->name, plan_.platform);
        may_be_shipped(provider)) {
      require_from_system(pending.importer, *pending.import, provider);
      return;
    }
    search_.look_in(search_.system_folders(), base_name(pending.import->name), pending.lookup);
    if (!bind_to_found(pending)) {
      unresolved_.push_back(std::move(pending));
    }
  }

  [[nodiscard]] std::vector<Path> nearby_folders(std::size_t importer,
                                                 const std::string& import) const {
    const Located& own = libraries_.located(importer);
    const std::vector<std::size_t> chain = chain_to(importer);
    const std::string folder_part = import.substr(0, import.size() - base_name(import).size());
    std::vector<Path> folders = search_.folders_for(text_of(Path(folder_part).parent_path()), own);
    folders.push_back(libraries_.located(chain.front()).path.parent_path());
    folders.insert(folders.end(), input_folders_.begin(), input_folders_.end());
    const Path below_run_path =
        Path(folder_part.starts_with("@rpath/") ? folder_part.substr(7) : "").parent_path();
    for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
      const Located& user = libraries_.located(*link);
      if (*link == importer || !user.binary->elf || user.binary->elf->inheritable_run_paths) {
        for (const Path& folder : search_.run_path_folders(user)) {
          folders.push_back(below_run_path.empty() ? folder : folder / below_run_path);
        }
      }
    }
    const std::vector<Path>& given = plan_.contents.library_path;
    folders.insert(folders.end(), given.begin(), given.end());
    const std::vector<Path>& system = search_.system_folders();
    if (std::find(system.begin(), system.end(), own.path.parent_path()) == system.end()) {
      folders.push_back(own.path.parent_path());
    }
    return folders;
  }

  /// From an input to `library`.
  [[nodiscard]] std::vector<std::size_t> chain_to(std::size_t library) const {
    std::vector<std::size_t> chain{library};
    while (const auto importer = first_importer_[chain.back()]) {
      chain.push_back(*importer);
    }
    return {chain.rbegin(), chain.rend()};
  }

  /// Reports an import that was not found. Returns whether the bundle can do without it.
  bool give_up(const Pending& pending) {
    const std::string name = printable(pending.import->name);
    std::string chain;
    for (const std::size_t link : chain_to(pending.importer)) {
      chain += shown(libraries_.located(link).path.filename()) + " -> ";
    }
    const std::string needed_by = detail("needed by", chain + name);
    if (!pending.lookup.broken.empty()) {
      diagnostics_.error(pending.lookup.broken + needed_by);
      return false;
    }
    std::string trail = needed_by + detail("searched", joined(pending.lookup.searched));
    for (const std::string& rejected : pending.lookup.rejected) {
      trail += detail("rejected", rejected);
    }
    trail +=
        detail("fix", "name its folder with -L, or leave it to the user's system with --system " +
                          printable(base_name(pending.import->name)));
    const std::string start = plan_.about(pending.importer) + "cannot find " + name;
    if (!pending.import->optional) {
      diagnostics_.error(start + " for " + plan_.platform + trail, "no " + name);
      diagnostics_.suggest("--system", literal_glob(base_name(pending.import->name)));
      return false;
    }
    diagnostics_.warning(start + ", which it loads only when it is used" + trail, "no " + name);
    require_from_system(pending.importer, *pending.import, Provider::nobody);
    return true;
  }

  Plan& plan_;
  const Search& search_;
  Diagnostics& diagnostics_;
  LibrarySet libraries_;
  std::size_t input_count_ = 0;
  std::set<Path> input_folders_;
  std::vector<std::optional<std::size_t>> first_importer_;
  std::deque<Pending> postponed_;
  std::vector<Pending> unresolved_;
};

}  // namespace

bool resolve(Plan& plan, std::vector<Input> inputs, const Search& search, Files& files,
             Diagnostics& diagnostics) {
  // The order of the arguments must not show in the bundle.
  std::sort(inputs.begin(), inputs.end(), [](const Input& a, const Input& b) {
    return std::pair(a.path.filename(), a.path) < std::pair(b.path.filename(), b.path);
  });
  Resolver resolver(plan, search, files, diagnostics);
  for (const Input& input : inputs) {
    resolver.add_input(input);
  }
  const bool complete = resolver.follow_imports();
  resolver.finish();
  return complete;
}

}  // namespace nb::pack
