#include "load/elf/sharing.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "base/names.hpp"
#include "directory/directory.hpp"
#include "format/closure.hpp"
#include "format/elf_names.hpp"
#include "unpack/recheck.hpp"

namespace nb {
namespace {

/// Whether it matters which library's definition is used, if two have one.
bool has_identity(const os::ElfSymbol& symbol, const os::ElfImage& image) {
  if (!symbol.is_mergeable()) {
    return true;
  }
  if (symbol.function || symbol.unique || belongs_to_the_standard_library(symbol.name)) {
    return false;
  }
  // libstdc++ compares types by name, and libc++ by address.
  const std::vector<std::string_view> imports = image.imports();
  return !symbol.name.starts_with("_ZT") ||
         std::any_of(imports.begin(), imports.end(),
                     [](std::string_view name) { return name.starts_with("libc++"); });
}

/// What is defined by the libraries that two bundles do not have in common.
std::unordered_set<std::string> unshared_symbols(Survey& survey,
                                                 const std::vector<std::size_t>& files,
                                                 const Choices& choices) {
  std::unordered_set<std::string> symbols;
  const auto add = [&](const os::ElfImage& image) {
    for (const os::ElfSymbol& symbol : image.definitions()) {
      if (has_identity(symbol, image)) {
        symbols.emplace(symbol.name);
      }
    }
  };
  std::set<std::string> rivals;
  std::set<std::string> folders;
  for (const std::size_t file : files) {
    if (choices[file].uses_ours()) {
      add(survey.image_of(file));
    } else if (choices[file].binding == Binding::shared) {
      folders.insert(bundle_directory_of(*rivals.insert(choices[file].loaded_rival->path()).first));
    }
  }
  os::ElfImage::for_each_loaded([&](const os::ElfImage& image) {
    const std::string folder = bundle_directory_of(image.path());
    if (folders.contains(folder) && !folder.empty() && !rivals.contains(image.path())) {
      add(image);
    }
  });
  return symbols;
}

/// Whether a library in `folder` would open something else by `name` than ours would.
bool opens_another(const Site& site, const std::string& folder, std::string_view name) {
  const std::string theirs = os::join(folder, name);
  const std::optional<std::size_t> ours = site.variant.library_named(name);
  if (!ours) {
    return !bundle_directory_of(theirs).empty() && os::status(theirs).kind != os::Kind::missing;
  }
  return !find_mismatches({{theirs, &site.variant.files[*ours].content}}).empty();
}

/// A name may be made at run time. An entry that does not need the library may be there to be
/// opened.
bool has_another_sibling(const Site& site, const std::string& folder, std::size_t file) {
  return std::any_of(
      site.variant.entries.begin(), site.variant.entries.end(), [&](std::size_t entry) {
        const std::string name = leaf_of(site.variant.files[entry].name);
        return os::status(os::join(folder, name)).kind != os::Kind::missing &&
               !Closure(site.variant, {entry}).contains(file) && opens_another(site, folder, name);
      });
}

}  // namespace

void object_to_sharing(const Site& site, Survey& survey, const std::vector<std::size_t>& files,
                       Choices& choices) {
  std::vector<std::size_t> shared = files;
  std::erase_if(shared, [&](std::size_t file) {
    return choices[file].binding != Binding::shared || choices[file].settled;
  });
  if (shared.empty()) {
    return;
  }
  const std::unordered_set<std::string> unshared = unshared_symbols(survey, files, choices);
  const auto is_overridden = [&](const os::ElfSymbol& symbol) {
    return unshared.contains(std::string(symbol.name)) && os::global_symbol(symbol.name) == nullptr;
  };
  for (const std::size_t file : shared) {
    const os::ElfImage& image = survey.image_of(file);
    const std::vector<os::ElfSymbol> used = image.references();
    const std::set<std::string_view>& opened = survey.names_opened_by(image);
    const std::string folder = os::parent(choices[file].loaded_rival->path());
    // An isolated library does not answer to its file's name, so that would load ours as well.
    const auto opens_it = [&](std::size_t other) {
      const std::vector<std::string> names = site.variant.bare_names(site.variant.files[file]);
      return choices[other].uses_ours() &&
             std::any_of(names.begin(), names.end(), [&](const std::string& name) {
               return survey.names_opened_by(survey.image_of(other)).contains(name);
             });
    };
    if (std::any_of(opened.begin(), opened.end(),
                    [&](std::string_view name) { return opens_another(site, folder, name); }) ||
        (image.calls_dlopen() && has_another_sibling(site, folder, file)) ||
        (is_isolated_name(image.soname()) && std::any_of(files.begin(), files.end(), opens_it))) {
      choices[file].objection = Objection::other_data;
    } else if (std::any_of(used.begin(), used.end(), is_overridden)) {
      choices[file].objection = Objection::overridden;
    }
  }
}

}  // namespace nb
