// Finds the files that no import leads to: data, the plug-ins and programs among that data, and the
// libraries that are opened with dlopen.
#include <algorithm>

#include "base/names.hpp"
#include "data/data.hpp"
#include "data/install_paths.hpp"
#include "plan/exclude.hpp"
#include "resolve/resolve.hpp"
#include "search/policy.hpp"

namespace nb::pack {
namespace {

std::string name_for_policy(const FoundLibrary& library) {
  const std::string& own_name = library.binary->own_name;
  return leaf_of(own_name.empty() ? text_of(library.path) : own_name);
}

/// Returns false for a library of another platform, one that is left to the system, a compiler,
/// OpenMP or MPI runtime, and the graphics and sound stack. For all but the first, the host's copy
/// is preferred. Such a file in a data folder is a dependency if it is imported, and otherwise
/// data.
bool can_be_a_plugin(const FoundLibrary& library, const Plan& plan) {
  const std::string name = name_for_policy(library);
  return library.binary->fits(plan.platform) &&
         !is_left_to_system(library.path, *library.binary, plan) &&
         !is_compiler_runtime(name, plan.platform) && !is_once_per_process(name, plan.platform) &&
         !is_graphics_or_sound_library(name, plan.platform);
}

/// Guesses whether a library belongs to the same package as `opener`, which opens it with dlopen.
/// In a system folder, its location does not tell. We accept it if its name starts the same way, or
/// if it has a ".chk" checksum file, as NSS's modules do.
bool is_part_of(const FoundLibrary& opener, const Path& library) {
  const std::string name = name_for_policy(opener);
  const std::string leaf = text_of(library.filename());
  return leaf.starts_with(name.substr(0, name.find_first_of("._-"))) ||
         is_present(Path(library).replace_extension(".chk"));
}

struct Discovery {
  Resolver& resolver;
  Plan& plan = resolver.plan;
  const Search& search = resolver.search;
  LibrarySet& libraries = resolver.libraries;
  DataCollector collector{plan, resolver.install, resolver.diagnostics};
  InstallPaths install_paths{plan.contents.prefix};
  FolderListings listings = {};
  std::size_t data_searched = 0;

  void run() {
    collector.add_given();
    search_new_data();
    for (std::size_t next = 0; next < plan.size();) {
      follow_imports(resolver);  // This comes first, so that an import does not become a plug-in.
      for (const std::size_t end = plan.size(); next < end; ++next) {
        add_wanted(install_paths.wanted_by(libraries.found(next)), libraries.found(next).path);
        search_new_data();
        add_opened_by(next);
      }
    }
    collector.note_left_out();
    plan.prefix = install_paths.prefix();
  }

  void add_wanted(const WantedPaths& wanted, const Path& user) {
    for (const auto& [addition, paths] : wanted) {
      plan.additions.emplace(addition, text_of(user.filename()));
      for (const Path& path : paths) {
        if (plan.discovered.insert(path).second) {
          collector.add_discovered(path, addition);
        }
      }
    }
  }

  /// Looks for binaries in the data that is new since the last call. A text file may name more
  /// data, which is then searched too.
  void search_new_data() {
    const std::size_t known = plan.size();
    while (data_searched < plan.data.size()) {
      const DataFile data = plan.data[data_searched++];
      if (data.named || !is_searchable(folder_of(data.name), plan.platform)) {
        continue;
      }
      const ParsedFile* parsed = &resolver.files.read(data.path);
      if (parsed->binaries.empty() && !data.addition.empty()) {
        parsed = &resolver.files.read_as_program(data.path);
        // Siblings count only for a file that was referred to itself, and not through its folder.
        add_wanted(install_paths.wanted_by_text(data, data.name == data.addition), data.path);
      }
      for (const Binary& binary : parsed->binaries) {
        const FoundLibrary found = search.locate(data.path, binary);
        const bool was_packed = libraries.with_bytes(found.bytes).value_or(known) < known;
        if (can_be_a_plugin(found, plan) && !was_packed) {
          add_binary(found, data.addition, data.name);
        }
      }
    }
  }

  void add_opened_by(std::size_t file) {
    const FoundLibrary& opener = libraries.found(file);
    // Skip graphics libraries and the like, because what they open is the user's own driver.
    if (!can_be_a_plugin(opener, plan)) {
      return;
    }
    for (const Path& path : libraries_opened_by(opener, listings)) {
      const std::string leaf = text_of(path.filename());
      SearchResult lookup;
      search.look_in({path.parent_path()}, leaf, lookup);
      plan.discovered.insert(path);
      if (!lookup.found || !may_be_opened(*lookup.found) ||
          (plan.origins[file].from_system && !is_part_of(opener, path))) {
        continue;
      }
      plan.additions.emplace(leaf, text_of(opener.path.filename()));
      if (libraries.with_bytes(lookup.found->bytes)) {
        // It keeps its role, but gains the name by which it is opened.
        libraries.add(*lookup.found, NameSource::symlink);
      } else if (libraries.named(leaf, false).empty()) {
        add_binary(*lookup.found, leaf, "");
      }
    }
  }

  /// Adds a plug-in or a program, unless it is a copy of a file that the plan has.
  void add_binary(const FoundLibrary& found, const std::string& addition,
                  const std::string& data_name) {
    const std::size_t next = plan.size();
    if (libraries.add(found, NameSource::folder, {}, data_name) == next) {
      if (!found.binary->is_program) {
        plan.variant.files[next].kind = FileKind::plugin;
      }
      plan.origins[next].may_be_unused = true;
      plan.origins[next].addition = addition;
    }
  }

  /// Returns whether to pack a library that another opens with dlopen. It rejects excluded ones,
  /// and the build machine's own OpenSSL, zlib and the like, for which the host's copy should be
  /// used.
  [[nodiscard]] bool may_be_opened(const FoundLibrary& library) const {
    const std::string name = name_for_policy(library);
    const bool host_provides = provider_of(name, plan.platform) != Provider::nobody ||
                               is_distribution_specific(name, plan.platform);
    const auto is_excluded_as = [&](const std::string& leaf) {
      return is_excluded(plan.contents.exclude, library.path.parent_path() / leaf);
    };
    return can_be_a_plugin(library, plan) && !is_excluded_as(name) &&
           std::ranges::none_of(library.link_names, is_excluded_as) &&
           !(host_provides && search.is_system_folder(library.path.parent_path()));
  }
};

}  // namespace

bool is_left_to_system(const Path& path, const Binary& binary, const Plan& plan) {
  const auto stays = [&](const std::string& name) {
    const Provider provider = provider_of(leaf_of(name), plan.platform);
    return provider == Provider::libc || provider == Provider::gpu_driver ||
           provider == Provider::jvm ||
           (!name.empty() && matches_any(plan.contents.system, name, plan.platform));
  };
  return stays(text_of(path.filename())) || stays(binary.own_name);
}

void add_discoveries(Resolver& resolver) {
  Discovery{resolver}.run();
  resolver.libraries.assign_names();
}

}  // namespace nb::pack
