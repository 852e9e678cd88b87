#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "plan/plan.hpp"
#include "plan/search.hpp"

namespace nb::pack {

/// A system library with all that it imports, as this machine or the sysroot has them.
struct SystemTree {
  std::map<std::string, const Binary*> libraries;
  std::unordered_set<std::string_view> defined;
  /// False if one of them could not be read, so that any symbol may be defined there.
  bool complete = true;
};

class SystemSymbols {
 public:
  SystemSymbols(const Plan& plan, const Search& search) : plan_(plan), search_(search) {}

  const SystemTree& of(const std::string& library);

 private:
  const Plan& plan_;
  const Search& search_;
  std::map<std::string, SystemTree> known_;
};

}  // namespace nb::pack
