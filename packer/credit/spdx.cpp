// Recognises SPDX licence expressions, for the SBOM.
#include "base/text.hpp"
#include "credit/formats.hpp"

namespace nb::pack {
namespace {

// The SPDX identifiers that native libraries commonly have. A list is needed, because "BSD",
// "GPLv2" and "Expat" only look like identifiers, and a scanner rejects an expression that has one.
constexpr std::string_view spdx_licences =
    " 0BSD AFL-2.1 AFL-3.0 AGPL-3.0 AGPL-3.0-only AGPL-3.0-or-later Apache-1.1 Apache-2.0"
    " Artistic-1.0 Artistic-1.0-Perl Artistic-2.0 Beerware blessing BSD-1-Clause BSD-2-Clause"
    " BSD-2-Clause-Patent BSD-3-Clause BSD-3-Clause-Clear BSD-3-Clause-LBNL BSD-3-Clause-Open-MPI"
    " BSD-4-Clause BSD-4-Clause-UC BSL-1.0 BUSL-1.1 bzip2-1.0.6 CC-BY-3.0 CC-BY-4.0 CC-BY-SA-3.0"
    " CC-BY-SA-4.0 CC0-1.0 CDDL-1.0 CDDL-1.1 CECILL-2.1 CECILL-B CECILL-C CPL-1.0 curl EPL-1.0"
    " EPL-2.0 EUPL-1.2 FSFAP FSFUL FSFULLR FTL GFDL-1.3-only GFDL-1.3-or-later GPL-1.0-or-later"
    " GPL-2.0 GPL-2.0-only GPL-2.0-or-later GPL-3.0 GPL-3.0-only GPL-3.0-or-later HPND ICU IJG"
    " ImageMagick Info-ZIP Inner-Net-2.0 ISC JasPer-2.0 LGPL-2.0 LGPL-2.0-only LGPL-2.0-or-later"
    " LGPL-2.1 LGPL-2.1-only LGPL-2.1-or-later LGPL-3.0 LGPL-3.0-only LGPL-3.0-or-later Libpng"
    " libpng-2.0 libtiff MIT MIT-0 MIT-CMU MIT-Modern-Variant MIT-open-group MPL-1.1 MPL-2.0 MS-PL"
    " MS-RL NCSA OFL-1.1 OLDAP-2.8 OpenSSL PHP-3.01 PostgreSQL PSF-2.0 Python-2.0 Qhull Ruby"
    " SGI-B-2.0 Sleepycat SSPL-1.0 TCL Unicode-3.0 Unicode-DFS-2016 Unlicense UPL-1.0 WTFPL X11"
    " Zlib zlib-acknowledgement ZPL-2.1 ";
constexpr std::string_view spdx_exceptions =
    " Autoconf-exception-3.0 Bison-exception-2.2 Classpath-exception-2.0 GCC-exception-2.0"
    " GCC-exception-3.1 Libtool-exception Linux-syscall-note LLVM-exception OCCT-exception-1.0"
    " Qt-GPL-exception-1.0 Qt-LGPL-exception-1.1 Universal-FOSS-exception-1.0"
    " WxWindows-exception-3.1 ";

/// Looks up a word without regard to case, and returns the spelling in `list`, or else "".
std::string as_listed(const std::string& word, std::string_view list) {
  const std::size_t place = lower_case(list).find(' ' + lower_case(word) + ' ');
  return place == std::string::npos ? "" : std::string(list.substr(place + 1, word.size()));
}

std::string spdx_licence(const std::string& word) {
  constexpr std::string_view custom = "licenseref-";
  const std::string lower = lower_case(word);
  if (lower.starts_with(custom) && lower.size() > custom.size() &&
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == std::string::npos) {
    return "LicenseRef-" + word.substr(custom.size());
  }
  const bool or_later = word.ends_with('+');
  const std::string listed =
      as_listed(word.substr(0, word.size() - (or_later ? 1 : 0)), spdx_licences);
  return or_later && !listed.empty() ? listed + '+' : listed;
}

}  // namespace

std::optional<std::string> spdx_expression(const std::string& statement) {
  std::vector<std::string> words = split(statement, ' ');
  std::erase(words, "");
  // Identifiers and operators alternate. Brackets are part of a word, as in "(MIT OR Zlib)".
  std::size_t depth = 0;
  for (std::size_t index = 0; index < words.size(); index += 2) {
    const bool is_exception = index > 0 && words[index - 1] == "WITH";
    std::string& word = words[index];
    const std::size_t start = word.find_first_not_of('(');
    const std::size_t end = word.find_last_not_of(')') + 1;
    if (start >= end || word.size() - end > depth + start || (is_exception && start > 0)) {
      return std::nullopt;
    }
    depth = depth + start - (word.size() - end);
    const std::string given = word.substr(start, end - start);
    const std::string listed =
        is_exception ? as_listed(given, spdx_exceptions) : spdx_licence(given);
    if (listed.empty()) {
      return std::nullopt;
    }
    word.replace(start, given.size(), listed);
    if (index + 1 == words.size()) {
      return depth == 0 ? std::optional(joined(words, " ")) : std::nullopt;
    }
    const bool takes_exception = !is_exception && !word.ends_with(')');
    words[index + 1] = as_listed(words[index + 1], takes_exception ? " AND OR WITH " : " AND OR ");
    if (words[index + 1].empty()) {
      return std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace nb::pack
