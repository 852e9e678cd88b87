#include "plan/library_set.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/names.hpp"
#include "format/file_names.hpp"
#include "format/platform.hpp"

namespace nb::pack {

std::size_t LibrarySet::add(const Located& located, Claim claim, const std::string& data_name) {
  const std::string leaf = text_of(located.path.filename());
  std::optional<std::string> place =
      data_name.empty() ? install_.name_of(located.path) : std::optional(data_name);
  if (const auto real = place ? std::nullopt : install_.name_behind(located.bytes.path)) {
    place = name_in(folder_of(*real), leaf);
  }
  std::optional<std::size_t> library = with_bytes(located.bytes);
  const std::string name =
      place.value_or(name_in(library ? libraries_[*library].folder : home_, leaf));
  const std::map<std::string, Claim> more = names_for(located, name, place.has_value());
  for (const auto& shared : more) {
    const auto owners = by_name_.find(file_name_key(shared.first, platform_));
    if (!library && owners != by_name_.end() &&
        files_.same_bytes(this->located(owners->second.front()).bytes, located.bytes)) {
      library = owners->second.front();
    }
  }
  if (!library) {
    library = size();
    libraries_.push_back({located, folder_of(name), place.has_value()});
  }
  by_bytes_.emplace(located.bytes, *library);
  for (const auto& [other_name, weight] : more) {
    this->claim(*library, other_name, weight);
  }
  this->claim(*library, name, claim);
  return *library;
}

std::map<std::string, Claim> LibrarySet::names_for(const Located& located, const std::string& name,
                                                   bool placed) const {
  std::map<std::string, Claim> names;
  if (const auto real = placed ? install_.name_behind(located.bytes.path) : std::nullopt) {
    // A library's $ORIGIN is the folder of the link that it was opened by, and a program's is its
    // real one. Windows knows a DLL by the name that it was opened by.
    const bool loads_alike = folder_of(*real) == folder_of(name) && !is_windows(platform_);
    names.emplace(*real,
                  loads_alike || located.binary->is_program ? Claim::real : Claim::incidental);
  }
  for (const std::string& link : placed ? std::vector<std::string>() : located.link_names) {
    names.emplace(name_in(folder_of(name), link), Claim::incidental);
  }
  names.emplace(name, Claim::incidental);
  if (!located.binary->own_name.empty() && !located.binary->is_program) {
    names.emplace(name_in(folder_of(name), leaf_of(located.binary->own_name)), Claim::own_name);
  }
  return names;
}

void LibrarySet::claim_for_import(std::size_t library, const std::string& leaf) {
  const std::map<std::string, Claim>& names = libraries_[library].names;
  const auto on_disk = std::find_if(names.begin(), names.end(), [&](const auto& name) {
    return name.second != Claim::own_name && leaf_of(name.first) == leaf;
  });
  claim(library,
        on_disk == names.end() ? name_in(libraries_[library].folder, leaf) : on_disk->first,
        Claim::imported);
}

void LibrarySet::claim(std::size_t library, const std::string& name, Claim claim) {
  const auto [known, is_new] = libraries_[library].names.emplace(name, claim);
  known->second = std::min(known->second, claim);
  if (is_new) {
    by_name_[file_name_key(name, platform_)].push_back(library);
    by_leaf_[file_name_key(leaf_of(name), platform_)].push_back(library);
  }
}

Claim LibrarySet::claim_to(std::size_t library, const std::string& leaf) const {
  Claim strongest = Claim::own_name;
  for (const auto& [name, claim] : libraries_[library].names) {
    if (file_name_key(leaf_of(name), platform_) == file_name_key(leaf, platform_)) {
      strongest = std::min(strongest, claim);
    }
  }
  return strongest;
}

std::vector<std::size_t> LibrarySet::named(const std::string& leaf, bool anywhere) const {
  const auto found = by_leaf_.find(file_name_key(leaf, platform_));
  if (found == by_leaf_.end()) {
    return {};
  }
  std::set<std::size_t> libraries(found->second.begin(), found->second.end());
  std::erase_if(libraries, [&](std::size_t index) {
    const Library& library = libraries_[index];
    return library.located.binary->is_program ||
           (library.is_plugin && library.folder != home_ && !anywhere);
  });
  const auto only_by_own_name = [&](std::size_t library) {
    return claim_to(library, leaf) == Claim::own_name;
  };
  if (!std::all_of(libraries.begin(), libraries.end(), only_by_own_name)) {
    std::erase_if(libraries, only_by_own_name);
  }
  return {libraries.begin(), libraries.end()};
}

std::optional<std::size_t> LibrarySet::with_bytes(const Extent& bytes) const {
  const auto found = by_bytes_.find(bytes);
  return found == by_bytes_.end() ? std::nullopt : std::optional(found->second);
}

void LibrarySet::name(std::size_t library, File& file) const {
  const Library& named = libraries_[library];
  const std::string own_name = leaf_of(named.located.binary->own_name);
  const std::string real_name = text_of(named.located.bytes.path.filename());
  const auto rank = [&](const std::pair<const std::string, Claim>& name) {
    const std::string leaf = leaf_of(name.first);
    return std::tuple(name.second, leaf != own_name, leaf != real_name, name.first);
  };
  file.name =
      std::min_element(named.names.begin(), named.names.end(), [&](const auto& a, const auto& b) {
        return rank(a) < rank(b);
      })->first;
  file.other_names.clear();
  std::set<std::string> taken{file_name_key(file.name, platform_)};
  for (const auto& [name, claim] : named.names) {
    const std::string key = file_name_key(name, platform_);
    // A tree gets no link that it lacked, and alternatives cannot both have their SONAME.
    const bool is_dropped =
        claim == Claim::own_name &&
        (named.keeps_its_place || (named.is_plugin && by_name_.at(key).size() > 1));
    if (!is_dropped && taken.insert(key).second) {
      file.other_names.push_back(name);
    }
  }
}

}  // namespace nb::pack
