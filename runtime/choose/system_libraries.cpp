#include "choose/system_libraries.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "format/symbol_versions.hpp"
#include "os/file.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

std::string needed_by(const Closure& closure, std::size_t importer, const SystemNeed& need) {
  return detail("needed by", closure.chain_to(importer) + " -> " + printable(need.name));
}

/// The name to show in a message for the library that defines a family of symbol versions.
std::string product_of(std::string_view family, const std::string& library) {
  if (family == "GLIBC" || family.starts_with("GLIBC_")) {
    return "glibc";
  }
  return library.starts_with("libstdc++") ? "libstdc++" : printable(library);
}

}  // namespace

std::optional<std::string> expand_variables(std::string_view text) {
  std::string expanded;
  for (auto start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    const auto end = text.find('}', start);
    if (end == std::string_view::npos) {
      break;
    }
    const auto value = os::environment(std::string(text.substr(start + 2, end - start - 2)));
    if (!value) {
      return std::nullopt;
    }
    expanded.append(text.substr(0, start)).append(*value);
    text.remove_prefix(end + 1);
  }
  return expanded.append(text);
}

SystemLibraries::SystemLibraries(const Variant& variant, const std::vector<std::string>& search,
                                 const Log& log, bool has_next_variant)
    : variant_(variant),
      search_(variant.system_search),
      log_(log),
      has_next_variant_(has_next_variant) {
  search_.insert(search_.end(), search.begin(), search.end());
}

std::optional<std::string> SystemLibraries::provide(const Closure& closure) {
  for (const std::size_t importer : closure.files()) {
    if (provided_.contains(importer)) {
      continue;
    }
    for (const SystemNeed& need : variant_.files[importer].system) {
      // The OS looks for an optional library when it is first used. It is found here only if the
      // variant names folders that the OS would not search.
      if (need.builtin || (need.optional && variant_.system_search.empty())) {
        continue;
      }
      std::optional<std::string> problem;
      if (!found_.contains(need.name)) {
        problem = find(need, needed_by(closure, importer, need));
      }
      if (!problem) {
        problem = check_versions(need, closure, importer);
      }
      if (problem && !need.optional) {
        return problem;
      }
    }
    provided_.insert(importer);
  }
  // A system library may import a bundled one, which has system libraries of its own.
  return imported_by_system_.empty()
             ? std::nullopt
             : provide(Closure(variant_, std::exchange(imported_by_system_, {})));
}

HostCopy SystemLibraries::copy_of(const std::string& name, const Terms& terms) {
  if (!found_.contains(name) && find({name, {}, {}, false, false}, "")) {
    return {};
  }
  const Found& found = found_.at(name);
  const auto is_there = [&](const std::string& symbol) {
    return found.library->symbol(symbol) != nullptr;
  };
  return {found.place.path,
          lacking_versions(terms.versions, found.versions).empty() &&
              (found.library ? std::all_of(terms.symbols.begin(), terms.symbols.end(), is_there)
                             : os::defines_all(found.place.path, terms.symbols))};
}

bool would_serve_a_program(const std::string& name, const Terms& terms) {
  const std::optional<os::Place> place = os::locate(name);
  const std::optional<os::LibraryFacts> facts = place ? os::inspect_library(*place) : std::nullopt;
  return facts && lacking_versions(terms.versions, facts->versions).empty() &&
         os::defines_all(place->path, terms.symbols);
}

const os::Place* SystemLibraries::deferred_place(const std::string& name) const {
  const auto found = found_.find(name);
  return found == found_.end() || found->second.library ? nullptr : &found->second.place;
}

SystemLibraries::Found SystemLibraries::loaded(os::Library library) {
  Found found{std::nullopt, {library.path(), os::Place::Way::by_name, {}}, library.versions()};
  found.library = std::move(library);
  return found;
}

/// Accepts the library at `place` without loading it, if its headers show that it and all its
/// dependencies would load. Otherwise it returns false, and the caller tries a real load, which
/// settles the question and gives a better error message.
bool SystemLibraries::defer_load(const std::string& name, const os::Place& place) {
  Tree tree;
  if (!follow(name, place, tree)) {
    return false;
  }
  if (has_next_variant_ && tree.bundled.empty()) {
    std::vector<std::string> paths;
    for (const auto& library : tree.libraries) {
      paths.push_back(library.second.place.path);
    }
    if (os::may_not_load(paths)) {
      return false;
    }
  }
  log_.debug("system library " + printable(name) + " will be " + place.path);
  found_.merge(tree.libraries);
  bundled_imports_.insert(bundled_imports_.end(), tree.bundled.begin(), tree.bundled.end());
  imported_by_system_.insert(imported_by_system_.end(), tree.bundled.begin(), tree.bundled.end());
  return true;
}

/// Adds a system library and all its dependencies to `tree`, by reading their headers. Returns
/// false if one is missing, unreadable or too old.
bool SystemLibraries::follow(const std::string& name, const os::Place& place, Tree& tree) const {
  const std::optional<os::LibraryFacts> facts = os::inspect_library(place);
  if (!facts) {
    return false;
  }
  tree.libraries.emplace(name, Found{std::nullopt, place, facts->versions});
  for (const os::InspectedImport& import : facts->imports) {
    // A system library normally uses the system's copy of its import. It gets ours if the system
    // has none, or if ours has no private name, since a process can then have only one of the two.
    const std::optional<std::size_t> ours = variant_.library_named(import.name);
    const ImportState state = ours && !variant_.files[*ours].has_private_name()
                                  ? ImportState::absent
                                  : follow_import(import, tree);
    if (state == ImportState::absent && ours) {
      tree.bundled.push_back(*ours);
    } else if (state != ImportState::usable ||
               !lacking_versions(import.versions, tree.libraries.at(import.name).versions)
                    .empty()) {
      return false;
    }
  }
  return true;
}

/// Adds the system's copy of an import to `tree`. Each search costs many system calls, so what is
/// already known is used first.
SystemLibraries::ImportState SystemLibraries::follow_import(const os::InspectedImport& import,
                                                            Tree& tree) const {
  if (tree.libraries.contains(import.name)) {
    return ImportState::usable;
  }
  const os::Place* known = deferred_place(import.name);
  if (known != nullptr && !has_next_variant_) {
    // It was checked earlier. Only os::may_not_load(), which is skipped here, needs its imports.
    tree.libraries.emplace(import.name,
                           Found{std::nullopt, *known, found_.at(import.name).versions});
    return ImportState::usable;
  }
  if (std::optional<os::Library> library = os::Library::find_loaded(import.name)) {
    tree.libraries.emplace(import.name, loaded(std::move(*library)));
    return ImportState::usable;
  }
  const std::optional<os::Place> place = known != nullptr ? *known : import.locate();
  if (!place) {
    return ImportState::absent;
  }
  return follow(import.name, *place, tree) ? ImportState::usable : ImportState::broken;
}

/// Looks for one system library: among the loaded ones, then in the bundle's search folders and the
/// importer's run paths, and then where the OS looks. Returns the error message if there is none.
std::optional<std::string> SystemLibraries::find(const SystemNeed& need,
                                                 const std::string& needed_by) {
  std::optional<os::Library> library = os::Library::find_loaded(need.name);
  std::vector<std::string> folders = search_;
  folders.insert(folders.end(), need.search.begin(), need.search.end());
  std::vector<std::string> searched;
  std::string refusals;
  for (auto folder = folders.begin(); !library && folder != folders.end(); ++folder) {
    const std::optional<std::string> expanded = expand_variables(*folder);
    searched.push_back(printable(expanded.value_or(*folder + " (its variable is not set)")));
    const std::string path =
        os::join(expanded.value_or(""), need.name.substr(need.name.rfind('/') + 1));
    if (expanded && os::status(path).kind != os::Kind::missing) {
      if (defer_load(need.name, {path, os::Place::Way::by_path, {}})) {
        return std::nullopt;
      }
      try {
        library = os::Library::open_as_dependency(path);
      } catch (const Error& error) {
        refusals += detail("loader", printable(error.what()));
      }
    }
  }
  if (const auto place = library ? std::nullopt : os::locate(need.name);
      place && defer_load(need.name, *place)) {
    return std::nullopt;
  }
  try {
    if (!library) {
      searched.emplace_back("the system's library path");
      library = os::Library::open_system(need.name);
    }
  } catch (const os::LoaderError& error) {
    refusals += error.absent() ? "" : detail("loader", printable(error.what()));
    return printable(need.name) +
           (refusals.empty() ? " is not on this system" : " is on this system, but does not load") +
           needed_by + detail("searched", joined(searched)) + refusals +
           detail("fix", "install it, or bundle it: nbpack build -L <its folder> ...");
  }
  log_.debug("system library " + printable(need.name) + " is " + library->path());
  found_.emplace(need.name, loaded(std::move(*library)));
  return std::nullopt;
}

/// Returns an error message if the library that was found lacks a symbol version that is needed.
std::optional<std::string> SystemLibraries::check_versions(const SystemNeed& need,
                                                           const Closure& closure,
                                                           std::size_t importer) const {
  const Found& found = found_.at(need.name);
  const std::vector<std::string> lacking = lacking_versions(need.versions, found.versions);
  if (lacking.empty()) {
    return std::nullopt;
  }
  const std::string needed = newest_versions(lacking).front();
  const std::string_view family = version_family(needed);
  std::string newest = "no such version";
  for (const std::string& version : newest_versions(found.versions)) {
    if (version_family(version) == family) {
      newest = "up to " + version;
    }
  }
  const std::string product = product_of(family, need.name);
  return "this system's " + product + " is too old" + detail("needed", printable(needed)) +
         detail("found", newest + ", in " + found.place.path) + needed_by(closure, importer, need) +
         detail("fix",
                "run on a newer system, or build the libraries against an older " + product +
                    (product == "glibc" ? "" : "; or bundle it: nbpack build -L <its folder> ..."));
}

}  // namespace nb
