// Edits ELF, PE and Mach-O files. No edit gives code or data a new address. The code in repair/
// decides which edits to make.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "binary/binary.hpp"

namespace nb::pack {

/// Changes to make to our own copy of a library.
struct Edits {
  std::string soname;  ///< Its new SONAME or install name.
  /// Maps an import's old name to its new one.
  std::map<std::string, std::string> replace_needed;

  // Only for ELF.
  std::set<std::string> add_needed;  ///< New imports, which go after the existing ones.
  /// Its new run paths. They become a DT_RPATH, which is searched before LD_LIBRARY_PATH.
  std::vector<std::string> run_paths;
  bool clear_execstack = false;
  bool strip = false;
  /// STB_GNU_UNIQUE symbols that become ordinary definitions.
  std::set<std::string> own_symbols;
  /// STB_GNU_UNIQUE symbols that become references to another library's definition.
  std::set<std::string> borrowed_symbols;
  /// Those of the two sets above that lose their symbol version.
  std::set<std::string> unversioned_symbols;

  /// Asks for an ad hoc signature on a Mach-O file whose own is missing or invalid. False does not
  /// mean "leave unsigned": any other edit also signs a file that had a signature, has lazy imports
  /// or is for arm64. macho::edit gives the reasons.
  bool sign = false;

  bool operator==(const Edits&) const = default;
};

/// Thrown if a file is valid but an edit cannot be made, as when there is no room for it. The
/// message may end with advice on how to fix that.
class Uneditable : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Returns a view of the edited file. `binary` holds the facts that were read from `image`. Throws
/// Uneditable or Malformed.
Image edited(const Image& image, const Binary& binary, const Edits& edits);

/// Parses an edited copy, and describes how it differs from what the edits should have produced.
/// Returns "" if it is correct. With `may_be_signed`, the copy may keep a publisher's signature.
std::string fault_in_copy(const Image& copy, const Binary& original, const Edits& edits,
                          bool may_be_signed = false);

/// Returns whether a Mach-O file's ad hoc signature no longer matches its pages.
bool has_stale_signature(const Image& image);

}  // namespace nb::pack
