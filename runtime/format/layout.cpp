#include "format/layout.hpp"

#include <set>

#include "base/text.hpp"

namespace nb {

bool is_valid_name(std::string_view name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz0123456789._-";
  return !name.empty() && name.size() <= 128 && name.find_first_of("._-") != 0 &&
         name.find_first_not_of(allowed) == std::string_view::npos;
}

std::vector<Location> locations_in(const std::vector<std::string>& entries) {
  std::set<Location> locations;
  for (const std::string& entry : entries) {
    if (!entry.starts_with(entry_root) || !entry.ends_with("/manifest.json")) {
      continue;
    }
    const auto parts = split(std::string_view(entry).substr(entry_root.size()), '/');
    if (parts.size() == 3 && is_valid_name(parts[0]) && is_valid_name(parts[1])) {
      locations.insert({parts[0], parts[1]});
    }
  }
  return {locations.begin(), locations.end()};
}

}  // namespace nb
