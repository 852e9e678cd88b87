#include "read/member.hpp"

#include <archive.h>
#include <archive_entry.h>

namespace nb::pack {

Member member_of(archive* reader, archive_entry* header, std::string name,
                 const std::function<void(bool)>& require) {
  Member member;
  member.name = std::move(name);
  member.size = static_cast<std::uint64_t>(archive_entry_size(header));
  if (const char* original = archive_entry_hardlink(header)) {
    member.kind = Member::Kind::hard_link;
    member.target = original;
  } else if (archive_entry_filetype(header) == AE_IFLNK) {
    const char* target = archive_entry_symlink(header);
    member.kind = Member::Kind::link;
    member.target = target == nullptr ? "" : target;
  } else if (archive_entry_filetype(header) == AE_IFDIR) {
    member.kind = Member::Kind::folder;
  } else if (archive_entry_filetype(header) != AE_IFREG) {
    member.kind = Member::Kind::special;
  }
  member.read = [reader, require](std::span<std::byte> buffer) {
    const la_ssize_t count = archive_read_data(reader, buffer.data(), buffer.size());
    require(count >= 0);
    return static_cast<std::size_t>(count);
  };
  return member;
}

}  // namespace nb::pack
