#include "load/rivals.hpp"

#include <set>

#include "base/names.hpp"
#include "base/text.hpp"
#include "directory/directory.hpp"
#include "unpack/recheck.hpp"

namespace nb {
namespace {

bool could_be_a_library(std::string_view file_name) {
  const std::string name = lower_case(file_name);
  return name.starts_with(".nb-") || name.ends_with(".so") || name.ends_with(".dll") ||
         name.ends_with(".dylib") || name.ends_with(".jnilib") ||
         (contains(name, ".so.") && name.back() >= '0' && name.back() <= '9');
}

/// Whether `folder`, or one below it, has data under a name that is not `known`.
bool has_other_data(const std::string& folder, const std::string& below,
                    const std::set<std::string>& known) {
  os::Listing listing(os::join(folder, below));
  while (const auto next = listing.next()) {
    const std::string name = below + std::string(*next);
    const bool is_other = os::status(os::join(folder, name)).kind == os::Kind::directory
                              ? has_other_data(folder, name + '/', known)
                              : !known.contains(name) && !could_be_a_library(name);
    if (is_other) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string top_of_rival(const Site& site, std::size_t file, const os::Library& rival) {
  std::string path = plain_path(rival.path());
  if (std::string directory = bundle_directory_of(path); !directory.empty()) {
    return directory;
  }
  for (std::size_t parts = split(site.variant.files[file].name, '/').size(); parts > 0; --parts) {
    path = os::parent(path);
  }
  return path;
}

Rival Rivals::judge(const os::Library& loaded, std::size_t file) {
  const std::string path = plain_path(loaded.path());
  const std::string own_path = site_.path_of(file);
  // Another file of this very bundle can have the name too, in another folder or as its SONAME.
  for (const std::string& name : site_.variant.files[file].all_names()) {
    if (path == os::join(site_.directory, name)) {
      return Rival::none;
    }
  }
  // What lies at its path now may be an upgrade, or nothing: a library that cannot be unloaded
  // outlives the directory of a bundle that was closed.
  const std::optional<std::string> mapped = mapped_.file_of(loaded);
  const std::string stored = mapped.value_or(path);
  bool same = false;
  if (os::kind_behind_links(stored) != os::Kind::file) {
    same = loaded.likeness_to(own_path) == os::Likeness::same;
  } else if (os::same_file(stored, own_path)) {
    return Rival::none;
  } else {
    same = find_mismatches({{stored, &site_.variant.files[file].content}}).empty() &&
           (mapped || loaded.likeness_to(own_path) != os::Likeness::different);
  }
  if (same) {
    return Rival::same_content;
  }
  const bool is_bundled = site_.holds(path) || !bundle_directory_of(path).empty() ||
                          os::parent(path) == os::memory_folder;
  return is_bundled ? Rival::from_a_bundle : Rival::from_system;
}

void Rivals::find(std::size_t file, Choosing& choice) {
  if (std::optional<os::Library> loaded = os::Library::find_loaded(choice.import)) {
    choice.rival = judge(*loaded, file);
    if (choice.rival != Rival::none) {
      choice.loaded_rival = std::make_shared<os::Library>(std::move(*loaded));
    }
  }
}

Objection Rivals::objection_to(std::size_t file, const Choices& choices) {
  const std::string path = plain_path(choices[file].loaded_rival->path());
  const std::string folder = os::parent(path);
  const std::string own_folder = folder_of(site_.variant.files[file].name);
  const std::string top = top_of_rival(site_, file, *choices[file].loaded_rival);
  // Its own bundle may have run it over a dependency that is not the first of that name.
  for (const Need& need : site_.variant.files[file].needs) {
    const std::string way = way_from(own_folder, folder_of(site_.variant.files[need.file].name));
    const std::optional<os::Library> theirs =
        is_bundle_directory(top)
            ? os::Library::find_loaded(os::join(folder, name_in(way, need.import)))
            : std::nullopt;
    const auto& first = choices[need.file].loaded_rival;
    if (theirs && (!first || first->native_handle() != theirs->native_handle())) {
      return Objection::other_dependency;
    }
  }
  const auto [known, is_new] = folders_.try_emplace(folder + '\n' + own_folder);
  if (is_new) {
    known->second =
        compare_data(top, folder == (own_folder.empty() ? top : os::join(top, own_folder)));
  }
  return known->second;
}

/// A library finds its data and plug-ins by their way from its own folder.
Objection Rivals::compare_data(const std::string& top, bool laid_out_alike) {
  std::set<std::string> names;
  for (const auto& link : site_.variant.links) {
    names.insert(link.first);
  }
  std::vector<Expected> present;
  bool lacks_one = false;
  for (const File& file : site_.variant.files) {
    for (const std::string& name : file.all_names()) {
      names.insert(name);
    }
    if (file.kind == FileKind::library) {
      continue;
    }
    const std::string path = os::join(top, file.name);
    if (laid_out_alike && os::kind_behind_links(path) == os::Kind::file) {
      present.push_back({path, &file.content});
    } else {
      lacks_one = true;
    }
  }
  if (!find_mismatches(present).empty()) {
    return Objection::changed_data;
  }
  try {
    return lacks_one || (is_bundle_directory(top) && has_other_data(top, "", names))
               ? Objection::other_data
               : Objection::none;
  } catch (const os::FileError&) {  // its bundle was closed, and the folder is gone
    return Objection::none;
  }
}

}  // namespace nb
