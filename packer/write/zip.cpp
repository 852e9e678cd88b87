#include "write/zip.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>

#include "base/buffer.hpp"
#include "base/error.hpp"

namespace nb::pack {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

/// A warning counts too: it means that a name could not be carried over as it was.
la_ssize_t checked(la_ssize_t result, const Archive& zip, const char* action) {
  if (result < ARCHIVE_OK) {
    const int error = archive_errno(zip.get());
    const char* reason = archive_error_string(zip.get());
    throw Error(NB_IO, std::string("cannot ") + action + ": " + (reason == nullptr ? "" : reason) +
                           (error > 0 ? ": " + std::generic_category().message(error) : ""));
  }
  return result;
}

class ZipWriter {
 public:
  ZipWriter(const Path& file, Method method) {
    check(archive_write_set_format_zip(zip_.get()));
    // Objects are compressed already, so deflating harder would gain nothing.
    check(archive_write_set_options(zip_.get(), method == Method::stored
                                                    ? "zip:compression=store"
                                                    : "zip:compression-level=1"));
    check(archive_write_set_bytes_in_last_block(zip_.get(), 1));
    check(archive_write_open_filename(zip_.get(), file.c_str()));
  }

  void add(const Entry& entry) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(),
                                                                          archive_entry_free);
    archive_entry_set_pathname(header.get(), entry.name.c_str());
    archive_entry_set_mode(header.get(), AE_IFREG | 0644);
    archive_entry_set_size(header.get(), static_cast<la_int64_t>(entry.size));
    check(archive_write_header(zip_.get(), header.get()));
    entry.write([&](std::span<const std::byte> bytes) { write(bytes); });
  }

  void copy_from(const Path& base, const std::vector<Entry>& except) {
    constexpr std::size_t chunk_size = 65536;
    constexpr const char* reading = "read the archive";
    const Archive input(archive_read_new(), archive_read_free);
    archive_read_support_format_zip_seekable(input.get());
    checked(archive_read_open_filename(input.get(), base.c_str(), chunk_size), input, reading);
    Buffer buffer;
    const std::span<std::byte> chunk = buffer.take(chunk_size);
    archive_entry* header = nullptr;
    while (checked(archive_read_next_header(input.get(), &header), input, reading) != ARCHIVE_EOF) {
      const std::string_view name = archive_entry_pathname(header);
      if (std::any_of(except.begin(), except.end(),
                      [&](const Entry& entry) { return entry.name == name; })) {
        continue;
      }
      archive_entry_unset_mtime(header);
      archive_entry_unset_atime(header);
      archive_entry_unset_ctime(header);
      check(archive_write_header(zip_.get(), header));
      while (const la_ssize_t count = checked(
                 archive_read_data(input.get(), chunk.data(), chunk.size()), input, reading)) {
        write(chunk.first(count));
      }
    }
  }

  void close() { check(archive_write_close(zip_.get())); }

 private:
  void write(std::span<const std::byte> bytes) {
    check(archive_write_data(zip_.get(), bytes.data(), bytes.size()));
  }

  void check(la_ssize_t result) const { checked(result, zip_, "write the archive"); }

  Archive zip_{archive_write_new(), archive_write_free};
};

}  // namespace

void write_zip(const Path& file, const std::vector<Entry>& entries, Method method,
               const Path& base) {
  ZipWriter writer(file, method);
  if (!base.empty()) {
    writer.copy_from(base, entries);
  }
  for (const Entry& entry : entries) {
    writer.add(entry);
  }
  writer.close();
}

}  // namespace nb::pack
