#include "load/elf/beside.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "directory/directory.hpp"
#include "format/closure.hpp"
#include "format/elf_names.hpp"
#include "format/symbol_versions.hpp"
#include "load/rivals.hpp"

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

std::optional<std::string> symbol_hindrance(const os::ElfImage& rival, const Lookups& lookups,
                                            bool is_itself) {
  for (const os::ElfSymbol& symbol : rival.definitions()) {
    if (!lookups.has(symbol.name) || belongs_to_the_standard_library(symbol.name)) {
      continue;
    }
    const void* global = os::global_symbol(symbol.name);
    if (is_itself && symbol.unique) {
      return "they would share the C++ static " + printable(symbol.name);
    }
    if (is_itself && global != nullptr && rival.holds(global)) {
      return "the loaded one is in the global scope, where its symbols always win";
    }
    if (global == nullptr && lookups.reaches(symbol)) {
      return "the loaded one would supply " + printable(symbol.name) + ", which the bundle lacks";
    }
  }
  return std::nullopt;
}

/// What a rival brings to the end of the scope: itself first, then those of its imports that we
/// lack.
std::vector<const os::ElfImage*> brought_by(const os::Library& rival, const Scope& scope,
                                            Survey& survey) {
  std::vector<const os::ElfImage*> images = survey.tree_of(rival);
  std::erase_if(images, [&](const os::ElfImage* image) {
    return std::any_of(scope.begin(), scope.end(),
                       [&](const Member& member) { return member.image == image; });
  });
  return images;
}

/// `image`, and all that it imports in the end.
std::set<const os::ElfImage*> imported_from(const os::ElfImage* image, const Scope& scope) {
  std::set<const os::ElfImage*> reached{image};
  for (std::size_t before = 0; std::exchange(before, reached.size()) != reached.size();) {
    for (const Member& member : scope) {
      if (reached.contains(member.image)) {
        reached.insert(member.imports.begin(), member.imports.end());
      }
    }
  }
  return reached;
}

std::optional<std::string> importer_hindrance(const Scope& scope, const Member& ours,
                                              const Choosing& choice, Survey& survey) {
  for (const Member& importer : scope) {
    if (!importer.is_new) {
      continue;
    }
    const std::string name = printable(os::file_name(importer.image->path()));
    const std::vector<std::string> lacking =
        lacking_versions(importer.image->versions_needed(choice.import),
                         survey.image_of(*choice.loaded_rival).versions());
    if (!lacking.empty()) {
      return "glibc would look for the version " + printable(lacking.front()) + ", which " + name +
             " needs, in the loaded one";
    }
    if (survey.names_opened_by(*importer.image).contains(choice.import)) {
      return name + " may open it by name, and would get the loaded one";
    }
    if (importer.listed.empty() && imported_from(importer.image, scope).contains(ours.image)) {
      return "it would start after the system's " + name + ", which needs it";
    }
  }
  return std::nullopt;
}

/// A plug-in that native code opens is no part of our group: it and its imports go by name. So does
/// one that was packed as data. One that is on demand may come later, on either side.
std::optional<std::string> plugin_hindrance(const Site& site, const Scope& scope, std::size_t file,
                                            const Choosing& choice, Survey& survey) {
  const auto opens = [](const Member& member) {
    return member.file && member.image->calls_dlopen();
  };
  const std::string top = top_of_rival(site, file, *choice.loaded_rival);
  for (std::size_t other = 0; other < site.variant.files.size(); ++other) {
    const File& plugin = site.variant.files[other];
    bool meets_rival = false;
    if (plugin.kind == FileKind::data && contains(plugin.name, ".so")) {
      const std::vector<std::string_view> imports = survey.image_of(other).imports();
      meets_rival =
          plugin.on_demand || std::count(imports.begin(), imports.end(), choice.import) > 0;
    } else if (plugin.kind == FileKind::plugin &&
               std::none_of(scope.begin(), scope.end(),
                            [&](const Member& member) { return member.file == other; })) {
      meets_rival = (top != site.directory &&
                     ((plugin.on_demand && is_bundle_directory(top)) ||
                      os::status(os::join(top, plugin.name)).kind != os::Kind::missing)) ||
                    Closure(site.variant, {other}).contains(file);
    }
    if (meets_rival && std::any_of(scope.begin(), scope.end(), opens)) {
      return "a dlopen of the plug-in " + printable(plugin.name) + " could run the other's code";
    }
  }
  return std::nullopt;
}

}  // namespace

Scope in_start_up_order(Scope scope, const Choices& choices) {
  std::map<const os::ElfImage*, std::set<const os::ElfImage*>> imports;
  const auto reaches = [&](const Member& from, const Member& to) {
    if (imports[from.image].empty()) {
      imports[from.image] = imported_from(from.image, scope);
    }
    return imports[from.image].contains(to.image);
  };
  for (auto own = scope.begin() + 1; own < scope.end();) {
    const auto is_importer = [&](const Member& member) {
      return member.is_new && reaches(member, *own) && !reaches(*own, member);
    };
    const auto last = own->is_new && is_beside(*own, choices)
                          ? std::find_if(scope.rbegin(), scope.rend(), is_importer).base()
                          : own;
    if (own < last) {
      std::rotate(own, own + 1, last);
      own = scope.begin() + 1;  // it may have passed one that it imports
    } else {
      ++own;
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
    std::optional<std::string> why;
    for (const os::ElfImage* image : brought_by(*choice.loaded_rival, scope, survey)) {
      why =
          why ? why
              : symbol_hindrance(*image, lookups, image == &survey.image_of(*choice.loaded_rival));
    }
    why = why ? why : importer_hindrance(scope, member, choice, survey);
    why = why ? why : plugin_hindrance(site, scope, *member.file, choice, survey);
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

std::vector<std::string> symbols_only_rivals_have(Survey& survey, const Scope& scope,
                                                  const Choices& choices) {
  std::set<std::string_view> names;
  for (const Member& member : scope) {
    for (const os::ElfImage* image :
         is_beside(member, choices) ? brought_by(*choices[*member.file].loaded_rival, scope, survey)
                                    : std::vector<const os::ElfImage*>()) {
      for (const os::ElfSymbol& symbol : image->definitions()) {
        names.insert(symbol.name);
      }
    }
  }
  for (auto member = scope.begin(); member != scope.end() && !names.empty(); ++member) {
    for (const os::ElfSymbol& symbol : member->image->definitions()) {
      names.erase(symbol.name);
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace nb
