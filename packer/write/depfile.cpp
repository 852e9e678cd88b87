#include "write/depfile.hpp"

#include <fstream>

#include "base/error.hpp"
#include "report/diagnostics.hpp"

namespace nb::pack {
namespace {

std::string make_word(const Path& path) {
  std::string word;
  for (const char c : std::filesystem::absolute(path).string()) {
    if (c == ' ' || c == '#') {
      word += '\\';
    } else if (c == '$') {
      word += '$';
    }
    word += c;
  }
  return word;
}

}  // namespace

void write_depfile(const Path& file, const Path& output, const std::set<Path>& inputs) {
  std::ofstream rule(file);
  rule << make_word(output) << ':';
  for (const Path& input : inputs) {
    // Make cannot spell a line break, and would take the rest of the name for a rule.
    if (input.native().find_first_of("\r\n") == std::string::npos) {
      rule << " \\\n  " << make_word(input);
    }
  }
  rule << '\n';
  rule.close();
  if (!rule) {
    throw Error(NB_IO, "cannot write " + shown(file));
  }
}

}  // namespace nb::pack
