// Reads an input archive one member at a time. A member is a file, a folder or a link.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "source/zip_entry.hpp"
#include "util/paths.hpp"

namespace nb::pack {

struct Member {
  enum class Kind { file, folder, link, hard_link, special };

  std::string name;  ///< It is not validated yet, so it may lead out of the archive.
  Kind kind = Kind::file;
  std::string target;  ///< Only set for a symlink or a hard link.
  std::uint64_t size = 0;
  ByteStream read;  ///< Gives exactly `size` bytes in all, or throws.
};

/// A callback for each member. `Member::read` is only valid during the call.
using MemberVisit = std::function<void(const Member&)>;

/// Visits every entry of a ZIP in order, under the name that it should be unpacked to. A damaged
/// entry throws only when it is read.
void for_each_zip_member(const Path& file, const MemberVisit& visit);

/// Visits every member of a tarball that is plain, or compressed with gzip, bzip2, xz or zstd. It
/// reads to the end to verify the checksum, and throws once it has unpacked `max_bytes`.
void for_each_tar_member(const Path& path, std::uint64_t max_bytes, const MemberVisit& visit);

}  // namespace nb::pack
