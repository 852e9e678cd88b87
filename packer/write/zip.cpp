// The records and their fields are those of PKWARE's APPNOTE, section 4.3.
#include "write/zip.hpp"

#include <zlib.h>

#include <algorithm>

#include "base/text.hpp"
#include "host/host.hpp"
#include "read/unicode.hpp"

namespace nb::pack {
namespace {

/// In a field of 16 or 32 bits, these say that the value is in a Zip64 record.
constexpr std::uint64_t overflow_16 = 0xffff;
constexpr std::uint64_t overflow_32 = 0xffffffff;
constexpr unsigned version_plain = 20;
constexpr unsigned version_zip64 = 45;
constexpr unsigned made_on_unix = 0x300;

/// Little-endian fields.
struct Record {
  std::string bytes;

  Record& number(std::uint64_t value, unsigned width) {
    for (unsigned byte = 0; byte < width; ++byte) {
      bytes += static_cast<char>(value >> (8 * byte));
    }
    return *this;
  }
  Record& u16(std::uint64_t value) { return number(std::min(value, overflow_16), 2); }
  Record& u32(std::uint64_t value) { return number(std::min(value, overflow_32), 4); }
  Record& u64(std::uint64_t value) { return number(value, 8); }
  Record& text(const std::string& more) {
    bytes += more;
    return *this;
  }
  [[nodiscard]] std::span<const std::byte> view() const { return std::as_bytes(std::span(bytes)); }
};

/// Holds those of an entry's size and offset that do not fit their usual fields.
std::string zip64_extra(std::uint64_t size, std::uint64_t offset) {
  Record values;
  if (size >= overflow_32) {
    values.u64(size).u64(size);
  }
  if (offset >= overflow_32) {
    values.u64(offset);
  }
  return values.bytes.empty() ? ""
                              : Record().u16(1).u16(values.bytes.size()).text(values.bytes).bytes;
}

/// The run of fields that the local and the central header share.
std::string entry_fields(const Entry& entry, std::uint64_t crc, const std::string& extra) {
  // Signing copies other tools' entries, whose names may be in an old code page.
  const unsigned name_is_utf8 = characters_of(entry.name) ? 0x800 : 0;
  constexpr unsigned stored = 0;
  constexpr unsigned midnight = 0;
  constexpr unsigned first_of_february_1980 = 0x41;  // after the ZIP epoch in every time zone
  Record fields;
  fields.u16(extra.empty() ? version_plain : version_zip64).u16(name_is_utf8).u16(stored);
  fields.u16(midnight).u16(first_of_february_1980);
  fields.u32(crc).u32(entry.size).u32(entry.size).u16(entry.name.size()).u16(extra.size());
  return fields.bytes;
}

Record local_header(const Entry& entry, std::uint64_t crc) {
  const std::string extra = zip64_extra(entry.size, 0);
  return Record{"PK\3\4"}.text(entry_fields(entry, crc, extra)).text(entry.name).text(extra);
}

Record central_header(const Entry& entry, std::uint64_t crc, std::uint64_t offset) {
  const std::uint64_t mode = entry.name.ends_with('/') ? 0040755 : 0100644;
  const std::string extra = zip64_extra(entry.size, offset);
  Record header{"PK\1\2"};
  header.u16(made_on_unix + version_zip64).text(entry_fields(entry, crc, extra));
  header.u16(0).u16(0).u16(0);  // no comment, the first disk, not text
  return header.u32(mode << 16U).u32(offset).text(entry.name).text(extra);
}

}  // namespace

ZipWriter::ZipWriter(const Path& file)
    : file_(os::File::create(text_of(file), os::Readers::everyone, false)) {}

void ZipWriter::add(const Entry& entry) {
  const std::uint64_t offset = size_;
  uLong crc = 0;
  size_ += local_header(entry, crc).bytes.size();
  const std::uint64_t end = size_ + entry.size;
  entry.write([&](std::span<const std::byte> bytes) {
    if (!bytes.empty()) {  // zlib takes a null buffer as a call to start again
      crc = ::crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    }
    append(bytes);
  });
  if (size_ != end) {
    throw Error(NB_IO, printable(entry.name) + " does not have the size that its source gave");
  }
  file_.write_at(offset, local_header(entry, crc).view());
  directory_ += central_header(entry, crc, offset).bytes;
  ++count_;
}

void ZipWriter::finish() {
  const std::uint64_t start = size_;
  const std::uint64_t length = directory_.size();
  Record end{std::move(directory_)};
  if (count_ >= overflow_16 || start + length >= overflow_32) {
    constexpr unsigned rest_of_the_record = 44;
    end.text("PK\6\6").u64(rest_of_the_record).u16(made_on_unix + version_zip64).u16(version_zip64);
    end.u32(0).u32(0).u64(count_).u64(count_).u64(length).u64(start);
    end.text("PK\6\7").u32(0).u64(start + length).u32(1);
  }
  end.text("PK\5\6").u16(0).u16(0).u16(count_).u16(count_).u32(length).u32(start).u16(0);
  append(end.view());
}

void ZipWriter::append(std::span<const std::byte> bytes) {
  host::stop_if_interrupted();
  file_.write_at(size_, bytes);
  size_ += bytes.size();
}

}  // namespace nb::pack
