// Reads input tarballs with libarchive.
#include <archive_entry.h>

#include <algorithm>
#include <optional>

#include "archive/libarchive_reader.hpp"
#include "archive/member.hpp"
#include "host/host.hpp"
#include "os/file.hpp"
#include "report/diagnostics.hpp"
#include "util/unicode.hpp"
#include "util/whole_file.hpp"

namespace nb::pack {
namespace {

/// Returns a member's name or link target. On Windows, libarchive converts a pax header's UTF-8
/// name to the code page, so if the narrow form is missing or not UTF-8, we convert the wide one.
std::optional<std::string> spelling_of(archive_entry* header, const char* (*narrow)(archive_entry*),
                                       const wchar_t* (*wide)(archive_entry*)) {
  const char* name = narrow(header);
  if (const wchar_t* whole = name == nullptr || !characters_of(name) ? wide(header) : nullptr) {
    return text_of(Path(whole));
  }
  return name == nullptr ? std::nullopt : std::optional<std::string>(name);
}

/// Builds a Member from the header that was just read.
Member tar_member(LibarchiveReader& tar, archive_entry* header) {
  const auto name = spelling_of(header, archive_entry_pathname, archive_entry_pathname_w);
  tar.require(name.has_value());
  Member member;
  member.name = name.value_or("");
  member.size = static_cast<std::uint64_t>(archive_entry_size(header));
  if (auto original = spelling_of(header, archive_entry_hardlink, archive_entry_hardlink_w)) {
    member.kind = Member::Kind::hard_link;
    member.target = std::move(*original);
  } else if (archive_entry_filetype(header) == AE_IFLNK) {
    member.kind = Member::Kind::link;
    member.target =
        spelling_of(header, archive_entry_symlink, archive_entry_symlink_w).value_or("");
  } else if (archive_entry_filetype(header) == AE_IFDIR) {
    member.kind = Member::Kind::folder;
  } else if (archive_entry_filetype(header) != AE_IFREG) {
    member.kind = Member::Kind::special;
  }
  // libarchive does not fill a hole at the end of a sparse file, so we pad the member with zeros to
  // its size. This cannot hide truncation, which libarchive reports as an error.
  member.read = [&tar, left = member.size](std::span<std::byte> buffer) mutable {
    buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), left));
    const std::span<std::byte> hole = buffer.subspan(tar.read(buffer));
    std::fill(hole.begin(), hole.end(), std::byte{0});
    left -= buffer.size();
    return buffer.size();
  };
  return member;
}

}  // namespace

void for_each_tar_member(const Path& path, std::uint64_t max_bytes, const MemberVisit& visit) {
  const std::string failure = shown(path) + ": cannot be read as a tarball: ";
  const os::File file = os::File::open(text_of(path));
  ByteStream input = [&file, offset = std::uint64_t{0}](std::span<std::byte> buffer) mutable {
    const std::size_t count = file.read_at(offset, buffer);
    offset += count;
    return count;
  };
  // libarchive's own filter ignores gzip's checksum, so it would deliver a damaged library.
  if (read_start(path, 2) == "\x1f\x8b") {
    input = inflated(std::move(input), Framing::gzip, failure);
  }

  LibarchiveReader tar(failure);
  archive_read_support_filter_bzip2(tar.handle());
  archive_read_support_filter_xz(tar.handle());
  archive_read_support_filter_zstd(tar.handle());
  archive_read_support_format_tar(tar.handle());
  // By default, libarchive on a Mac hides the "._" members. Every host must see the same ones.
  const char* const options = "tar:read_concatenated_archives,tar:!mac-ext";
  tar.require(archive_read_set_options(tar.handle(), options) == ARCHIVE_OK);
  tar.open([&](std::span<std::byte> buffer) {
    host::stop_if_interrupted();
    if (archive_filter_bytes(tar.handle(), 0) > static_cast<la_int64_t>(max_bytes)) {
      throw Error(NB_DAMAGED, failure + "it unpacks past the limit for an archive of its size");
    }
    return input(buffer);
  });
  while (archive_entry* header = tar.next_header()) {
    visit(tar_member(tar, header));
  }
}

}  // namespace nb::pack
