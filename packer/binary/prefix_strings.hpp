// Finds the installation prefix, such as /opt/conda, in binaries and text files. Where it can, the
// runtime replaces it with the extraction directory when it unpacks them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "binary/file_cache.hpp"
#include "format/manifest.hpp"

namespace nb::pack {

/// The top folder of an installed tree, and each absolute path by which its files may refer to it.
struct Prefix {
  Path folder;
  std::set<std::string> spellings;
};

/// One occurrence of the prefix in a file.
struct PrefixMention {
  std::uint64_t offset = 0;
  std::size_t length = 0;
  /// The path that follows the prefix, such as "share/gdal". It may be a printf format.
  std::string name;
};

/// Returns the occurrences of the prefix in order, or none if the file is not text.
std::vector<PrefixMention> prefix_in_text(const Image& image, const Prefix& prefix);

struct CompiledPrefix {
  /// The paths below the prefix that the binary's strings name, except headers. A string that names
  /// only headers and source files is ignored. The prefix itself is "".
  std::set<std::string> names;
  /// The places where the runtime can rewrite those strings. The list is empty unless the file is
  /// ELF, and every string has room for the path of the extraction directory.
  std::vector<PathSlot> slots;
};

CompiledPrefix prefix_in_binary(const Extent& bytes, const Binary& binary, const Prefix& prefix);

}  // namespace nb::pack
