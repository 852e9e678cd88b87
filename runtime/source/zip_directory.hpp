// Lists the entries of a ZIP archive and gives random access to their bytes, for the C runtime and
// nbpack. We do not use libarchive, because it only moves forward through an archive, and it
// converts names according to the host's locale.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "os/file.hpp"

namespace nb {

/// The numbers of the compression methods. An archive may have others too.
enum class ZipMethod { stored = 0, deflated = 8, bzip2 = 12, lzma = 14, zstd = 93, xz = 95 };

/// What the central directory says about one entry.
struct ZipRecord {
  std::string name;         ///< With forward slashes.
  std::string stored_name;  ///< Exactly as the archive has it.
  std::string extra_fields;
  std::uint16_t flags = 0;
  ZipMethod method = ZipMethod::stored;
  std::uint32_t crc32 = 0;
  std::uint32_t unix_mode = 0;  ///< Zero unless the archive was made on Unix.
  std::uint64_t size = 0;
  std::uint64_t compressed_size = 0;
  std::uint64_t header_offset = 0;

  /// The data of the extra field with this ID. Empty if there is no such field.
  [[nodiscard]] std::string_view extra_field(std::uint16_t id) const;
};

/// Converts the backslashes with which some tools on Windows separate folders. A name that has a
/// forward slash is left alone.
std::string with_forward_slashes(std::string name);

class ZipArchive {
 public:
  /// Both constructors throw NB_DAMAGED if the central directory is missing or garbled.
  /// `description` names the archive in messages.
  ZipArchive(std::string description, std::shared_ptr<os::File> file);
  ZipArchive(std::string description, std::span<const std::byte> memory);

  [[nodiscard]] const std::string& description() const { return description_; }
  /// Null for an archive in memory.
  [[nodiscard]] const std::shared_ptr<os::File>& file() const { return file_; }
  [[nodiscard]] const std::vector<ZipRecord>& records() const { return records_; }

  /// The offset of an entry's compressed data. Throws NB_DAMAGED unless all of that data is there.
  [[nodiscard]] std::uint64_t data_offset(const ZipRecord& record) const;
  /// Fills `bytes` from `offset`. The range must lie within the archive.
  void read_at(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  void read_directory();
  std::string_view text_at(std::uint64_t offset, std::size_t count, Buffer& buffer) const;

  std::string description_;
  std::shared_ptr<os::File> file_;
  std::span<const std::byte> memory_;
  std::uint64_t size_;

  /// The entries start after any prefix, such as the launch script of an executable JAR.
  std::uint64_t entries_offset_ = 0;
  std::uint64_t entries_size_ = 0;
  std::vector<ZipRecord> records_;
};

}  // namespace nb
