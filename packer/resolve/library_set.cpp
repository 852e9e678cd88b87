#include "resolve/library_set.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/names.hpp"
#include "base/text.hpp"
#include "format/file_names.hpp"
#include "format/platform.hpp"

namespace nb::pack {

std::string LibrarySet::key_of(const std::string& name) const {
  return file_name_key(name, plan_.platform);
}

std::size_t LibrarySet::add(const FoundLibrary& found, NameSource source,
                            std::optional<std::size_t> importer, const std::string& data_name) {
  const std::string leaf = text_of(found.path.filename());
  std::optional<std::string> fixed_name =
      data_name.empty() ? install_.name_of(found.path) : std::optional(data_name);
  if (const auto real = fixed_name ? std::nullopt : install_.resolved_name(found.bytes.path)) {
    fixed_name = name_in(folder_of(*real), leaf);  // a symlink from outside into the installation
  }
  std::optional<std::size_t> library = with_bytes(found.bytes);
  const std::string name =
      fixed_name.value_or(name_in(library ? libraries_[*library].folder : home_, leaf));
  const Names names = names_for(found, name, fixed_name.has_value());
  // A separate copy counts as a known library if it has one of its names and the same content.
  for (const auto& shared : names) {
    const auto owners = by_name_.find(key_of(shared.first));
    if (!library && owners != by_name_.end() &&
        files_.same_bytes(libraries_[owners->second.front()].found.bytes, found.bytes)) {
      library = owners->second.front();
    }
  }
  if (!library) {
    library = libraries_.size();
    libraries_.push_back({found, folder_of(name), importer});
    add_to_plan(libraries_.back(), fixed_name.has_value());
  }
  by_bytes_.emplace(found.bytes, *library);
  for (const auto& [other_name, other_source] : names) {
    add_name(*library, other_name, other_source);
  }
  add_name(*library, name, source);
  return *library;
}

void LibrarySet::add_to_plan(const Library& library, bool keeps_layout) {
  const FoundLibrary& found = library.found;
  install_.add_links_along(found.path, plan_.links);
  // A run path can leave "lib/modules/../" in the path, and messages are clearer without it.
  const auto short_name =
      contains(text_of(found.path), "/.") ? install_.name_of(found.path) : std::nullopt;
  Origin origin{short_name ? plan_.contents.prefix / *short_name : found.path,
                found.bytes,
                found.binary,
                {},
                keeps_layout};
  origin.from_system = search_.is_system_folder(found.path.parent_path());
  origin.addition = library.first_importer ? plan_.origins[*library.first_importer].addition : "";
  plan_.origins.push_back(std::move(origin));
  File& file = plan_.variant.files.emplace_back();
  // The manifest lists a program as executable data.
  file.kind = found.binary->is_program ? FileKind::data : FileKind::library;
  file.executable = found.binary->is_program;
  file.jni = found.binary->jni && !found.binary->is_program;
  file.min_os = found.binary->min_os;
}

/// Returns `name`, and the other names that a library gets from its symlinks and its SONAME.
LibrarySet::Names LibrarySet::names_for(const FoundLibrary& found, const std::string& name,
                                        bool keeps_layout) const {
  Names names;
  if (!keeps_layout) {
    for (const std::string& link : found.link_names) {
      names.emplace(name_in(folder_of(name), link), NameSource::symlink);
    }
  } else if (const auto real = install_.resolved_name(found.bytes.path)) {
    // The real file can be the main name only if it loads the same way as the symlink. A library's
    // $ORIGIN is the folder of the symlink, while a program's is that of the real file. Windows
    // knows a DLL by the name that it was opened with.
    const bool loads_alike = found.binary->is_program ||
                             (folder_of(*real) == folder_of(name) && !is_windows(plan_.platform));
    names.emplace(*real, loads_alike ? NameSource::real_file : NameSource::symlink);
  }
  names.emplace(name, NameSource::symlink);
  if (!found.binary->own_name.empty() && !found.binary->is_program) {
    names.emplace(name_in(folder_of(name), leaf_of(found.binary->own_name)), NameSource::soname);
  }
  return names;
}

void LibrarySet::add_import_name(std::size_t library, const std::string& leaf) {
  const Names& names = libraries_[library].names;
  const auto on_disk = std::ranges::find_if(names, [&](const auto& name) {
    return name.second != NameSource::soname && leaf_of(name.first) == leaf;
  });
  add_name(library,
           on_disk == names.end() ? name_in(libraries_[library].folder, leaf) : on_disk->first,
           NameSource::import);
}

void LibrarySet::add_name(std::size_t library, const std::string& name, NameSource source) {
  const auto [known, is_new] = libraries_[library].names.emplace(name, source);
  known->second = std::min(known->second, source);
  if (is_new) {
    by_name_[key_of(name)].push_back(library);
    by_leaf_[key_of(leaf_of(name))].push_back(library);
  }
}

std::vector<std::size_t> LibrarySet::named(const std::string& leaf, bool with_all_plugins) const {
  const auto candidates = by_leaf_.find(key_of(leaf));
  if (candidates == by_leaf_.end()) {
    return {};
  }
  std::set<std::size_t> libraries(candidates->second.begin(), candidates->second.end());
  std::erase_if(libraries, [&](std::size_t library) {
    return plan_.is_program(library) ||
           (plan_.is_plugin(library) && libraries_[library].folder != home_ && !with_all_plugins);
  });
  const auto has_it_only_as_soname = [&](std::size_t library) {
    const Names& names = libraries_[library].names;
    return std::ranges::none_of(names, [&](const auto& name) {
      return name.second != NameSource::soname && key_of(leaf_of(name.first)) == key_of(leaf);
    });
  };
  if (!std::ranges::all_of(libraries, has_it_only_as_soname)) {
    std::erase_if(libraries, has_it_only_as_soname);
  }
  return {libraries.begin(), libraries.end()};
}

std::optional<std::size_t> LibrarySet::with_bytes(const Extent& bytes) const {
  const auto library = by_bytes_.find(bytes);
  return library == by_bytes_.end() ? std::nullopt : std::optional(library->second);
}

std::vector<std::size_t> LibrarySet::chain_to(std::size_t library) const {
  std::vector<std::size_t> chain{library};
  while (const auto importer = libraries_[chain.back()].first_importer) {
    chain.push_back(*importer);
  }
  return {chain.rbegin(), chain.rend()};
}

void LibrarySet::assign_names() {
  for (std::size_t library = 0; library < libraries_.size(); ++library) {
    assign_names(library);
  }
}

void LibrarySet::assign_names(std::size_t library) {
  const Names& names = libraries_[library].names;
  const std::string soname = leaf_of(found(library).binary->own_name);
  const std::string real_name = text_of(found(library).bytes.path.filename());
  const auto rank = [&](const Names::value_type& name) {
    const std::string leaf = leaf_of(name.first);
    return std::tuple(name.second, leaf != soname, leaf != real_name, name.first);
  };
  File& file = plan_.variant.files[library];
  file.name = std::ranges::min_element(names, [&](const auto& a, const auto& b) {
                return rank(a) < rank(b);
              })->first;
  file.other_names.clear();
  std::set<std::string> taken{key_of(file.name)};
  for (const auto& [name, source] : names) {
    // The SONAME gets a link, unless the file's own tree had none or several plug-ins share it.
    const bool is_dropped = source == NameSource::soname &&
                            (plan_.origins[library].keeps_layout ||
                             (plan_.is_plugin(library) && by_name_.at(key_of(name)).size() > 1));
    if (!is_dropped && taken.insert(key_of(name)).second) {
      file.other_names.push_back(name);
    }
  }
}

}  // namespace nb::pack
