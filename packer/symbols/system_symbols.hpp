// Finds which symbols the system libraries of an ELF plan define.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "plan/plan.hpp"
#include "search/search.hpp"

namespace nb::pack {

/// A system library together with everything that it imports.
struct SystemTree {
  std::map<std::string, const Binary*> libraries;
  std::unordered_set<std::string_view> defined;
  /// False if one of the libraries could not be read. Any symbol might then be defined there.
  bool complete = true;
};

class SystemSymbols {
 public:
  SystemSymbols(const Plan& plan, const Search& search) : plan_(plan), search_(search) {}

  /// Use this for decisions that affect the bundle. It assumes the symbols of libc, libstdc++,
  /// libgcc_s and zlib from name patterns, so the build machine's copies do not change the result.
  /// It still reads any other library.
  const SystemTree& of(const std::string& library) { return tree_of(library, true); }
  /// Use this for messages. It reads every library from this machine or from the sysroot.
  const SystemTree& on_build_machine(const std::string& library) { return tree_of(library, false); }

 private:
  const Binary& assume(const std::string& library);
  const SystemTree& tree_of(const std::string& library, bool assuming);

  const Plan& plan_;
  const Search& search_;
  std::map<std::pair<std::string, bool>, SystemTree> trees_;
  std::map<std::string, Binary> assumed_;
};

}  // namespace nb::pack
