#include "format/symbol_versions.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace nb {
namespace {

std::vector<unsigned> number_of(std::string_view version) {
  return version_numbers(version.substr(version.rfind('_') + 1));
}

}  // namespace

std::string_view version_family(std::string_view version) {
  return number_of(version).empty() ? version : version.substr(0, version.rfind('_'));
}

std::vector<std::string> newest_versions(const std::vector<std::string>& versions) {
  std::map<std::string, std::string> by_family;
  for (const std::string& version : versions) {
    std::string& newest = by_family[std::string(version_family(version))];
    if (newest.empty() || number_of(newest) < number_of(version)) {
      newest = version;
    }
  }
  std::vector<std::string> newest;
  newest.reserve(by_family.size());
  for (const auto& family : by_family) {
    newest.push_back(family.second);
  }
  return newest;
}

std::vector<std::string> lacking_versions(std::vector<std::string> needed,
                                          const std::vector<std::string>& offered) {
  std::erase_if(needed, [&](const std::string& version) {
    return offered.empty() || std::find(offered.begin(), offered.end(), version) != offered.end();
  });
  return needed;
}

}  // namespace nb
