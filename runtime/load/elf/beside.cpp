#include "load/elf/beside.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/text.hpp"
#include "directory/directory.hpp"
#include "format/closure.hpp"
#include "format/elf_names.hpp"
#include "format/symbol_versions.hpp"

namespace nb {
namespace {

bool is_beside(const Member& member, const Choices& choices) {
  return member.file && choices[*member.file].binding == Binding::ours_beside_rival;
}

/// Who in a scope defines what its new members look up.
class Lookups {
 public:
  explicit Lookups(const Scope& scope) {
    for (const Member& member : scope) {
      for (const os::ElfSymbol& symbol :
           member.is_new ? member.image->references() : std::vector<os::ElfSymbol>()) {
        by_name_[symbol.name].versions.insert(symbol.version);
      }
    }
    for (const Member& member : scope) {
      for (const os::ElfSymbol& symbol : member.image->definitions()) {
        if (const auto found = by_name_.find(symbol.name); found != by_name_.end()) {
          found->second.definers.emplace_back(member.image, symbol.version);
        }
      }
    }
  }

  [[nodiscard]] bool has(std::string_view name) const { return by_name_.contains(name); }

  /// Whether a lookup would get past the scope, and take this definition from behind it.
  [[nodiscard]] bool reaches(const os::ElfSymbol& definition) const {
    const auto found = by_name_.find(definition.name);
    return found != by_name_.end() &&
           std::any_of(found->second.versions.begin(), found->second.versions.end(),
                       [&](std::string_view version) {
                         return versions_match(version, definition.version) &&
                                found->second.offering(version).empty();
                       });
  }

  /// A symbol that another order of the same scope would bind elsewhere.
  [[nodiscard]] std::optional<std::string_view> moved_by(const Scope& order) const {
    std::unordered_map<const os::ElfImage*, std::size_t> places;
    for (const Member& member : order) {
      places.emplace(member.image, places.size());
    }
    const auto is_earlier = [&](auto* a, auto* b) { return places.at(a) < places.at(b); };
    for (const auto& [name, lookup] : by_name_) {
      for (const std::string_view version : lookup.versions) {
        const auto definers = lookup.offering(version);
        if (std::min_element(definers.begin(), definers.end(), is_earlier) != definers.begin() &&
            !belongs_to_the_standard_library(name) && os::global_symbol(name) == nullptr) {
          return name;
        }
      }
    }
    return std::nullopt;
  }

 private:
  struct Lookup {
    std::set<std::string_view> versions;
    std::vector<std::pair<const os::ElfImage*, std::string_view>> definers;

    [[nodiscard]] std::vector<const os::ElfImage*> offering(std::string_view version) const {
      std::vector<const os::ElfImage*> images;
      for (const auto& [image, offered] : definers) {
        if (versions_match(version, offered)) {
          images.push_back(image);
        }
      }
      return images;
    }
  };

  std::unordered_map<std::string_view, Lookup> by_name_;
};

std::optional<std::string> symbol_hindrance(const os::ElfImage& rival, const Lookups& lookups) {
  for (const os::ElfSymbol& symbol : rival.definitions()) {
    if (!lookups.has(symbol.name) || belongs_to_the_standard_library(symbol.name)) {
      continue;
    }
    const void* global = os::global_symbol(symbol.name);
    if (symbol.unique) {
      return "they would share the C++ static " + printable(symbol.name);
    }
    if (global != nullptr && rival.holds(global)) {
      return "the loaded one is in the global scope, where its symbols always win";
    }
    if (global == nullptr && lookups.reaches(symbol)) {
      return "the loaded one would supply " + printable(symbol.name) + ", which the bundle lacks";
    }
  }
  return std::nullopt;
}

std::optional<std::string> importer_hindrance(const Scope& scope, const Choosing& choice,
                                              const os::ElfImage& rival) {
  for (const Member& importer : scope) {
    if (!importer.is_new) {
      continue;
    }
    const std::string name = printable(os::file_name(importer.image->path()));
    const std::vector<std::string> lacking =
        lacking_versions(importer.image->versions_needed(choice.import), rival.versions());
    if (!lacking.empty()) {
      return "glibc would look for the version " + printable(lacking.front()) + ", which " + name +
             " needs, in the loaded one";
    }
    if (importer.image->calls_dlopen() && importer.image->mentions(choice.import)) {
      return name + " may open it by name, and would get the loaded one";
    }
  }
  return std::nullopt;
}

/// A plug-in that native code opens is no part of our group: it and its imports go by name.
std::optional<std::string> plugin_hindrance(const Site& site, const Scope& scope, std::size_t file,
                                            const os::ElfImage& rival) {
  const auto opens = [](const Member& member) {
    return member.file && member.image->calls_dlopen();
  };
  for (std::size_t plugin = 0; plugin < site.variant.files.size(); ++plugin) {
    const std::string& name = site.variant.files[plugin].name;
    const auto is_it = [&](const Member& member) { return member.file == plugin; };
    if (site.variant.files[plugin].kind != FileKind::plugin ||
        std::any_of(scope.begin(), scope.end(), is_it)) {
      continue;
    }
    const bool has_namesake =
        os::status(os::join(os::parent(rival.path()), name)).kind != os::Kind::missing;
    if ((has_namesake || Closure(site.variant, {plugin}).contains(file)) &&
        std::any_of(scope.begin(), scope.end(), opens)) {
      return "a dlopen of the plug-in " + printable(name) + " could run the other's code";
    }
  }
  return std::nullopt;
}

/// `file`, and all that it imports in the end.
std::set<std::size_t> imported_from(std::size_t file, const Scope& scope) {
  std::set<std::size_t> reached{file};
  for (std::size_t before = 0; std::exchange(before, reached.size()) != reached.size();) {
    for (const Member& member : scope) {
      if (member.file && reached.contains(*member.file)) {
        reached.insert(member.imports.begin(), member.imports.end());
      }
    }
  }
  return reached;
}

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

}  // namespace

Scope in_start_up_order(Scope scope, const Choices& choices) {
  std::map<std::size_t, std::set<std::size_t>> imports;
  const auto reaches = [&](std::size_t from, std::size_t to) {
    if (imports[from].empty()) {
      imports[from] = imported_from(from, scope);
    }
    return imports[from].contains(to);
  };
  const auto move_behind_importers = [&](std::size_t file) {
    const auto own = std::find_if(scope.begin() + 1, scope.end(), [&](const Member& member) {
      return member.file == file && member.is_new;
    });
    const auto last = std::find_if(scope.rbegin(), scope.rend(), [&](const Member& member) {
      return member.is_new && member.file && reaches(*member.file, file) &&
             !reaches(file, *member.file);
    });
    const bool moves = own < last.base();
    if (moves) {
      std::rotate(own, own + 1, last.base());
    }
    return moves;
  };
  for (bool moved = true; std::exchange(moved, false);) {
    for (std::size_t file = choices.size(); file-- > 0;) {
      if (choices[file].binding == Binding::ours_beside_rival && move_behind_importers(file)) {
        moved = true;
      }
    }
  }
  return scope;
}

std::optional<Hindrance> hindrance_in(const Site& site, Survey& survey, const Scope& scope,
                                      const Choices& choices) {
  const auto first = std::find_if(scope.begin(), scope.end(),
                                  [&](const Member& member) { return is_beside(member, choices); });
  if (first == scope.end()) {
    return std::nullopt;
  }
  const Lookups lookups(scope);
  for (const Member& member : scope) {
    if (!is_beside(member, choices)) {
      continue;
    }
    const Choosing& choice = choices[*member.file];
    const os::ElfImage& rival = survey.image_of(*choice.loaded_rival);
    std::optional<std::string> why = symbol_hindrance(rival, lookups);
    why = why ? why : importer_hindrance(scope, choice, rival);
    why = why ? why : plugin_hindrance(site, scope, *member.file, rival);
    if (why) {
      return Hindrance{*member.file, *why};
    }
  }
  if (const auto symbol = lookups.moved_by(in_start_up_order(scope, choices))) {
    return Hindrance{*first->file, "it would start too late, or " + printable(*symbol) +
                                       " would be taken from another library"};
  }
  return std::nullopt;
}

std::vector<std::size_t> overridden_among(Survey& survey, const std::vector<std::size_t>& files,
                                          const Choices& choices) {
  std::vector<std::size_t> shared;
  std::set<std::string> rivals;
  std::set<std::string> folders;
  for (const std::size_t file : files) {
    if (choices[file].binding == Binding::shared) {
      const std::string path = choices[file].loaded_rival->path();
      rivals.insert(path);
      folders.insert(os::parent(path));
      if (!choices[file].settled) {
        shared.push_back(file);
      }
    }
  }
  if (shared.empty()) {
    return shared;
  }
  // What is defined by the libraries that the two bundles do not have in common.
  std::unordered_set<std::string> unshared;
  const auto add = [&](const os::ElfImage& image) {
    for (const os::ElfSymbol& symbol : image.definitions()) {
      if (has_identity(symbol, image)) {
        unshared.emplace(symbol.name);
      }
    }
  };
  for (const std::size_t file : files) {
    if (choices[file].uses_ours()) {
      add(survey.image_of(file));
    }
  }
  os::ElfImage::for_each_loaded([&](const os::ElfImage& image) {
    const std::string folder = os::parent(image.path());
    if (folders.contains(folder) && is_bundle_directory(folder) && !rivals.contains(image.path())) {
      add(image);
    }
  });
  std::erase_if(shared, [&](std::size_t file) {
    const std::vector<os::ElfSymbol> used = survey.image_of(file).references();
    return std::none_of(used.begin(), used.end(), [&](const os::ElfSymbol& symbol) {
      return unshared.contains(std::string(symbol.name)) &&
             os::global_symbol(symbol.name) == nullptr;
    });
  });
  return shared;
}

}  // namespace nb
