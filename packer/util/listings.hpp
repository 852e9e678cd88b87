// A cache of folders' contents, for passes that ask about one large folder for each library in it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "util/paths.hpp"

namespace nb::pack {

class FolderListings {
 public:
  /// Returns the names in `folder` that begin with `start`, in any case. A folder that cannot be
  /// read has none.
  std::vector<std::string> names_starting(const Path& folder, const std::string& start) {
    const auto [listing, is_new] = listings_.try_emplace(folder);
    if (is_new) {
      std::error_code unreadable;
      for (const auto& entry : std::filesystem::directory_iterator(folder / ".", unreadable)) {
        const std::string name = text_of(entry.path().filename());
        listing->second.emplace(lower_case(name), name);
      }
    }
    const std::string key = lower_case(start);
    std::vector<std::string> names;
    for (auto entry = listing->second.lower_bound({key, ""});
         entry != listing->second.end() && entry->first.starts_with(key); ++entry) {
      names.push_back(entry->second);
    }
    return names;
  }

 private:
  /// Each entry of a listing is a pair of the name in lower case, which sorts it, and the name.
  std::map<Path, std::set<std::pair<std::string, std::string>>> listings_;
};

}  // namespace nb::pack
