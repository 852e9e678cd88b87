#include "format/elf_names.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace nb {
namespace {

constexpr std::string_view isolated_prefix = ".nb-";
constexpr std::size_t isolated_digits = 16;

}  // namespace

bool belongs_to_the_standard_library(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) {
    return false;
  }
  symbol.remove_prefix(2);
  for (const std::string_view about : {"GV", "TV", "TI", "TS", "TT"}) {  // guards, vtables, types
    symbol.remove_prefix(symbol.starts_with(about) ? about.size() : 0);
  }
  symbol.remove_prefix(std::min(symbol.find_first_not_of("ZNK"), symbol.size()));
  return symbol.starts_with('S') || symbol.starts_with("9__gnu_cxx");
}

std::string isolated_name(std::string_view hash) {
  return std::string(isolated_prefix).append(hash.substr(0, isolated_digits));
}

bool is_isolated_name(std::string_view name) {
  // Release 0.1.0 wrote libdep-0123456789abcdef.so.1.
  name = name.substr(0, name.find(".so"));
  const std::size_t dash = name.rfind('-');
  return dash != std::string_view::npos && is_hex(name.substr(dash + 1), isolated_digits);
}

}  // namespace nb
