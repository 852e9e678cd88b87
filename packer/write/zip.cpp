// The records and their fields are those of PKWARE's APPNOTE, section 4.3.
#include "write/zip.hpp"

#include <zlib.h>

#include <algorithm>

#include "base/text.hpp"
#include "host/host.hpp"
#include "util/unicode.hpp"

namespace nb::pack {
namespace {

/// In a field of 16 or 32 bits, these say that the value is in a Zip64 record.
constexpr std::uint64_t overflow_16 = 0xffff;
constexpr std::uint64_t overflow_32 = 0xffffffff;
constexpr unsigned version_plain = 20;
constexpr unsigned version_zip64 = 45;
constexpr unsigned made_on_unix = 0x300;

/// Builds a record from little-endian fields. A value that is too large for its field becomes the
/// Zip64 marker.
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

/// The Zip64 extra field, which holds an entry's size and offset if they do not fit in 32 bits.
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

struct Storage {
  std::uint64_t size;
  uLong crc = 0;
  bool is_deflated = false;
};

bool is_worth_deflating(const Entry& entry) {
  constexpr std::uint64_t largest_text = 16U << 20U;
  return entry.name.starts_with("META-INF/licenses/") && entry.size > 0 &&
         entry.size < largest_text;
}

std::string deflated(const std::string& text) {
  uLongf size = ::compressBound(static_cast<uLong>(text.size()));
  std::string packed(size, '\0');
  if (::compress(reinterpret_cast<Bytef*>(packed.data()), &size,
                 reinterpret_cast<const Bytef*>(text.data()),
                 static_cast<uLong>(text.size())) != Z_OK) {
    throw std::bad_alloc();
  }
  return packed.substr(2, size - 6);  // without zlib's own header and checksum
}

/// Returns the sequence of fields that the local header and the central header have in common.
std::string entry_fields(const Entry& entry, const Storage& storage, const std::string& extra) {
  // Flag 0x800 says that the name is UTF-8. `nbpack sign` copies entries that other tools wrote,
  // and their names may be in a legacy code page.
  const unsigned name_is_utf8 = characters_of(entry.name) ? 0x800 : 0;
  const unsigned method = storage.is_deflated ? Z_DEFLATED : 0;
  constexpr unsigned midnight = 0;
  constexpr unsigned first_of_february_1980 = 0x41;  // after the ZIP epoch in every time zone
  Record fields;
  fields.u16(extra.empty() ? version_plain : version_zip64).u16(name_is_utf8).u16(method);
  fields.u16(midnight).u16(first_of_february_1980);
  fields.u32(storage.crc)
      .u32(storage.size)
      .u32(entry.size)
      .u16(entry.name.size())
      .u16(extra.size());
  return fields.bytes;
}

Record local_header(const Entry& entry, const Storage& storage) {
  const std::string extra = zip64_extra(entry.size, 0);
  return Record{"PK\3\4"}.text(entry_fields(entry, storage, extra)).text(entry.name).text(extra);
}

Record central_header(const Entry& entry, const Storage& storage, std::uint64_t offset) {
  const std::uint64_t usual_mode = entry.name.ends_with('/') ? 0040755 : 0100644;
  const std::uint64_t mode =
      entry.permissions == 0 ? usual_mode : (usual_mode & ~0777U) | entry.permissions;
  const std::string extra = zip64_extra(entry.size, offset);
  Record header{"PK\1\2"};
  header.u16(made_on_unix + version_zip64).text(entry_fields(entry, storage, extra));
  header.u16(0).u16(0).u16(0);  // no comment, the first disk, not text
  return header.u32(mode << 16U).u32(offset).text(entry.name).text(extra);
}

}  // namespace

ZipWriter::ZipWriter(const Path& file)
    : file_(os::File::create(text_of(file), os::Readers::everyone, false)) {}

void ZipWriter::add(const Entry& entry) {
  const std::uint64_t offset = size_;
  Storage storage{entry.size, 0, is_worth_deflating(entry)};
  // Leave room for the header, which is written last because it holds the CRC and the stored size.
  size_ += local_header(entry, storage).bytes.size();
  std::uint64_t written = 0;
  std::string text;
  entry.write([&](std::span<const std::byte> bytes) {
    if (!bytes.empty()) {  // zlib would restart the CRC for a null buffer.
      storage.crc =
          ::crc32_z(storage.crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    }
    written += bytes.size();
    if (storage.is_deflated && written <= entry.size) {
      text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    } else {
      append(bytes);
    }
  });
  if (written != entry.size) {
    throw Error(NB_IO, printable(entry.name) + " does not have the size that its source gave");
  }
  if (storage.is_deflated) {
    const std::string packed = deflated(text);
    storage.size = packed.size();
    append(std::as_bytes(std::span(packed)));
  }
  file_.write_at(offset, local_header(entry, storage).view());
  directory_ += central_header(entry, storage, offset).bytes;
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
