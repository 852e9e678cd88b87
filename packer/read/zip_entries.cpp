#include "read/zip_entries.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cstdio>

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "os/file.hpp"
#include "report/diagnostics.hpp"
#include "source/zip_directory.hpp"

namespace nb::pack {
namespace {

constexpr std::size_t zip_chunk_size = 65536;

ZipBytes zip_bytes_of(const os::File& file, const Path& path) {
  return {file.size(), [&](std::uint64_t offset, std::size_t count, Buffer& buffer) {
            const std::span<std::byte> bytes = buffer.take(count);
            if (file.read_at(offset, bytes) != count) {
              throw Error(NB_IO, shown(path) + " changed while it was being read");
            }
            return std::string_view(reinterpret_cast<const char*>(bytes.data()), count);
          }};
}

/// What libarchive is shown: the entries' bytes, and a directory that lists only one of them.
struct OneEntryZip {
  const ZipBytes& zip;
  const ZipDirectory& directory;
  Buffer& buffer;
  std::string ending;
  std::uint64_t position = 0;
  /// It grows from each seek on, so that a small entry costs a small read.
  std::size_t block_size = 0;

  std::string_view next_block() {
    const std::uint64_t size = directory.entries_size;
    block_size = std::clamp<std::size_t>(4 * block_size, 4096, zip_chunk_size);
    const std::string_view block =
        position >= size ? std::string_view(ending).substr(position - size)
                         : zip.read(directory.entries_offset + position,
                                    std::min<std::uint64_t>(block_size, size - position), buffer);
    position += block.size();
    return block;
  }

  static la_ssize_t read(archive* reader, void* self, const void** block) noexcept {
    try {
      const std::string_view bytes = static_cast<OneEntryZip*>(self)->next_block();
      *block = bytes.data();
      return static_cast<la_ssize_t>(bytes.size());
    } catch (const std::exception& error) {
      archive_set_error(reader, EIO, "%s", error.what());
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t seek(archive* /*reader*/, void* self, la_int64_t offset, int whence) noexcept {
    auto& view = *static_cast<OneEntryZip*>(self);
    const std::uint64_t size = view.directory.entries_size + view.ending.size();
    const std::uint64_t origin = whence == SEEK_CUR ? view.position : 0;
    const std::uint64_t target = (whence == SEEK_END ? size : origin) + offset;
    if (target > size) {
      return ARCHIVE_FATAL;
    }
    view.position = target;
    view.block_size = 0;
    return static_cast<la_int64_t>(target);
  }
};

void visit_zip_entry(const Path& file, const std::string& name, OneEntryZip view,
                     const MemberVisit& visit) {
  const std::unique_ptr<archive, int (*)(archive*)> zip(archive_read_new(), archive_read_free);
  const auto require = [&](bool succeeded) {
    if (!succeeded) {
      const char* reason = archive_error_string(zip.get());
      throw Error(NB_DAMAGED, "cannot read " + shown(file) + ": " + printable(name) + ": " +
                                  printable(reason == nullptr ? "it is damaged" : reason));
    }
  };
  archive_read_support_format_zip_seekable(zip.get());
  archive_read_set_seek_callback(zip.get(), OneEntryZip::seek);
  require(archive_read_open(zip.get(), &view, nullptr, OneEntryZip::read, nullptr) == ARCHIVE_OK);
  archive_entry* header = nullptr;
  // It warns of a name that the locale cannot spell, but its spelling is not used.
  const int result = archive_read_next_header(zip.get(), &header);
  require(result == ARCHIVE_OK || result == ARCHIVE_WARN);
  visit(member_of(zip.get(), header, name, require));
}

}  // namespace

void for_each_zip_member(const Path& file, const MemberVisit& visit) {
  const os::File opened = os::File::open(text_of(file));
  const ZipBytes zip = zip_bytes_of(opened, file);
  // Names come from here, since libarchive would recode and normalise them, each host in its way.
  const ZipDirectory directory = read_zip_directory(zip, shown(file));
  Buffer buffer;
  for (const ZipDirectory::Record& record : directory.records) {
    visit_zip_entry(file, record.name, {zip, directory, buffer, directory.ending_for(record)},
                    visit);
  }
}

void for_each_zip_entry(const Path& file, const std::function<void(const Entry&)>& visit) {
  for_each_zip_member(file, [&](const Member& member) {
    if (member.kind == Member::Kind::link) {
      throw Error(NB_DAMAGED,
                  shown(file) + " holds a link, which cannot be kept: " + printable(member.name));
    }
    visit({member.name, member.size, [&](const Sink& sink) {
             Buffer buffer;
             const std::span<std::byte> chunk = buffer.take(zip_chunk_size);
             while (const std::size_t count = member.read(chunk)) {
               sink(chunk.first(count));
             }
           }});
  });
}

}  // namespace nb::pack
