// A cache of parsed binaries and of hashes. One instance serves a whole build.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <tuple>

#include "binary/binary.hpp"

namespace nb::pack {

/// A byte range of a file: all of it, or one slice of a universal file.
struct Extent {
  Path path;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  [[nodiscard]] Image open() const { return Image::of_file(path).part(offset, size); }
  bool operator==(const Extent&) const = default;
  bool operator<(const Extent& other) const {
    return std::tie(path, offset, size) < std::tie(other.path, other.offset, other.size);
  }
};

/// Reads and hashes each file once, however many variants and importers ask for it.
class FileCache {
 public:
  /// Parses a file as a library, or as a program. The result lives as long as the cache.
  const ParsedFile& read(const Path& path, bool as_program = false);
  const ParsedFile& read_as_program(const Path& path) { return read(path, true); }
  const std::string& sha256(const Extent& bytes);
  bool same_bytes(const Extent& first, const Extent& second);

 private:
  std::map<std::pair<Path, bool>, ParsedFile> parsed_;
  std::map<Extent, std::string> hashes_;
};

}  // namespace nb::pack
