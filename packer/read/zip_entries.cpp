#include "read/zip_entries.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace nb::pack {

void for_each_zip_entry(const Path& file, const std::function<void(const Entry&)>& visit) {
  constexpr std::size_t chunk_size = 65536;
  const std::unique_ptr<archive, int (*)(archive*)> zip(archive_read_new(), archive_read_free);
  // A warning counts too: it means that a name could not be read as it is.
  const auto checked = [&](la_ssize_t result) {
    if (result < ARCHIVE_OK) {
      const char* reason = archive_error_string(zip.get());
      throw Error(NB_DAMAGED, printable("cannot read " + file.native() + ": " +
                                        (reason == nullptr ? "" : reason)));
    }
    return result;
  };
  Buffer buffer;
  const auto copy = [&](const Sink& sink) {
    const std::span<std::byte> chunk = buffer.take(chunk_size);
    while (const auto count = checked(archive_read_data(zip.get(), chunk.data(), chunk.size()))) {
      sink(chunk.first(count));
    }
  };
  archive_read_support_format_zip_seekable(zip.get());
  checked(archive_read_open_filename(zip.get(), file.c_str(), chunk_size));
  archive_entry* header = nullptr;
  while (checked(archive_read_next_header(zip.get(), &header)) != ARCHIVE_EOF) {
    const std::string name = archive_entry_pathname(header);
    if (archive_entry_filetype(header) == AE_IFLNK) {
      throw Error(NB_DAMAGED,
                  printable(file.native() + " holds a link, which cannot be kept: " + name));
    }
    visit({name, static_cast<std::uint64_t>(archive_entry_size(header)), copy});
  }
}

}  // namespace nb::pack
