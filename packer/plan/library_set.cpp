#include "plan/library_set.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "format/file_names.hpp"
#include "plan/policy.hpp"

namespace nb::pack {

std::size_t LibrarySet::add(const Located& located, const std::string& name, Claim claim) {
  std::vector<std::string> incidental = located.link_names;
  if (!located.binary->own_name.empty()) {
    incidental.push_back(base_name(located.binary->own_name));
  }
  incidental.push_back(name);

  std::size_t library = size();
  if (const auto known = by_bytes_.find(located.bytes); known != by_bytes_.end()) {
    library = known->second;
  }
  for (const std::string& shared_name : incidental) {
    const auto twin = find(shared_name);
    if (library == size() && twin && files_.same_bytes(this->located(*twin).bytes, located.bytes)) {
      library = *twin;
    }
  }
  if (library == size()) {
    libraries_.push_back({located, {}});
  }
  by_bytes_.emplace(located.bytes, library);
  for (const std::string& other_name : incidental) {
    this->claim(library, other_name, Claim::incidental);
  }
  this->claim(library, name, claim);
  return library;
}

void LibrarySet::claim(std::size_t library, const std::string& name, Claim claim) {
  Claim& strongest = libraries_[library].names.emplace(name, claim).first->second;
  strongest = std::min(strongest, claim);
  by_name_.emplace(file_name_key(name, platform_), library);
}

std::optional<std::size_t> LibrarySet::find(const std::string& name) const {
  const auto found = by_name_.find(file_name_key(name, platform_));
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

void LibrarySet::name(std::size_t library, File& file) const {
  const Library& named = libraries_[library];
  const std::string own_name = base_name(named.located.binary->own_name);
  const std::string real_name = text_of(named.located.bytes.path.filename());
  const auto rank = [&](const std::pair<const std::string, Claim>& name) {
    return std::tuple(name.second, name.first != own_name, name.first != real_name, name.first);
  };
  file.name =
      std::min_element(named.names.begin(), named.names.end(), [&](const auto& a, const auto& b) {
        return rank(a) < rank(b);
      })->first;
  std::set<std::string> taken{file_name_key(file.name, platform_)};
  for (const auto& name : named.names) {
    if (taken.insert(file_name_key(name.first, platform_)).second) {
      file.other_names.push_back(name.first);
    }
  }
}

}  // namespace nb::pack
