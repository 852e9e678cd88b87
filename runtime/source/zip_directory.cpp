// The signatures ("PK..") and field offsets in this file are from PKWARE's APPNOTE, section 4.3.
#include "source/zip_directory.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace nb {
namespace {

constexpr std::size_t zip_local_header_size = 30;
constexpr std::size_t zip_record_size = 46;
constexpr std::size_t zip64_end_size = 56;
constexpr std::size_t zip64_locator_size = 20;
constexpr std::size_t zip_end_size = 22;

/// Reads a little-endian number of `width` bytes.
std::uint64_t zip_field(std::string_view record, std::size_t offset, std::size_t width) {
  std::uint64_t value = 0;
  while (width > 0) {
    value = value << 8U | static_cast<unsigned char>(record[offset + --width]);
  }
  return value;
}

struct DirectoryPlace {
  std::uint64_t size;
  std::uint64_t offset;  ///< Its start, counted from the first entry, as the archive records it.
  std::uint64_t end;     ///< Its end, counted from the start of the file.
};

/// Finds the central directory from the end record. `tail` is the end of a file of `size` bytes.
std::optional<DirectoryPlace> find_zip_directory(std::string_view tail, std::uint64_t size) {
  constexpr std::size_t zip64_size = zip64_end_size + zip64_locator_size;
  const std::size_t count = tail.size();
  std::size_t at =
      count < zip_end_size ? std::string_view::npos : tail.rfind("PK\5\6", count - zip_end_size);
  if (at == std::string_view::npos) {
    return std::nullopt;
  }
  DirectoryPlace place{zip_field(tail, at + 12, 4), zip_field(tail, at + 16, 4), 0};
  if (at >= zip64_size && tail.substr(at - zip64_locator_size).starts_with("PK\6\7") &&
      tail.substr(at - zip64_size).starts_with("PK\6\6")) {
    at -= zip64_size;
    place = {zip_field(tail, at + 40, 8), zip_field(tail, at + 48, 8), 0};
  }
  place.end = size - count + at;
  const bool fits = place.size <= place.end && place.offset <= place.end - place.size;
  return fits ? std::optional(place) : std::nullopt;
}

/// `bytes` is one whole record of the central directory.
ZipRecord parse_zip_record(std::string_view bytes) {
  ZipRecord record;
  record.stored_name = bytes.substr(zip_record_size, zip_field(bytes, 28, 2));
  record.name = with_forward_slashes(record.stored_name);
  record.extra_fields =
      bytes.substr(zip_record_size + record.stored_name.size(), zip_field(bytes, 30, 2));
  record.flags = static_cast<std::uint16_t>(zip_field(bytes, 8, 2));
  record.method = static_cast<ZipMethod>(zip_field(bytes, 10, 2));
  record.crc32 = static_cast<std::uint32_t>(zip_field(bytes, 16, 4));
  record.compressed_size = zip_field(bytes, 20, 4);
  record.size = zip_field(bytes, 24, 4);
  record.header_offset = zip_field(bytes, 42, 4);
  constexpr unsigned made_on_unix = 3;
  if (zip_field(bytes, 5, 1) == made_on_unix) {
    record.unix_mode = static_cast<std::uint32_t>(zip_field(bytes, 40, 2));
  }
  // The Zip64 field holds, in this order, each of these numbers that did not fit in 32 bits.
  std::string_view zip64 = record.extra_field(1);
  for (std::uint64_t* number : {&record.size, &record.compressed_size, &record.header_offset}) {
    if (*number == UINT32_MAX && zip64.size() >= 8) {
      *number = zip_field(zip64, 0, 8);
      zip64.remove_prefix(8);
    }
  }
  return record;
}

}  // namespace

std::string_view ZipRecord::extra_field(std::uint16_t id) const {
  std::string_view fields = extra_fields;
  while (fields.size() >= 4) {
    const std::string_view data = fields.substr(4, zip_field(fields, 2, 2));
    if (zip_field(fields, 0, 2) == id) {
      return data;
    }
    fields.remove_prefix(4 + data.size());
  }
  return {};
}

std::string with_forward_slashes(std::string name) {
  if (name.find('/') == std::string::npos) {
    std::replace(name.begin(), name.end(), '\\', '/');
  }
  return name;
}

ZipArchive::ZipArchive(std::string description, std::shared_ptr<os::File> file)
    : description_(std::move(description)), file_(std::move(file)), size_(file_->size()) {
  read_directory();
}

ZipArchive::ZipArchive(std::string description, std::span<const std::byte> memory)
    : description_(std::move(description)), memory_(memory), size_(memory.size()) {
  read_directory();
}

void ZipArchive::read_directory() {
  constexpr std::size_t longest_comment = 65535;
  const auto tail_size = std::min<std::uint64_t>(
      size_, zip64_end_size + zip64_locator_size + zip_end_size + longest_comment);
  Buffer buffer;
  const auto place = find_zip_directory(text_at(size_ - tail_size, tail_size, buffer), size_);
  if (!place) {
    throw Error(NB_DAMAGED, description_ + " is not a ZIP archive, or was cut short");
  }
  const std::uint64_t start = place->end - place->size;
  entries_offset_ = start - place->offset;
  entries_size_ = place->offset;
  // We read in chunks, so that a forged size cannot exhaust memory. A record is at most 197 KB.
  constexpr std::size_t window_size = 262144;
  std::string_view window;
  const auto size_of_next = [&window] {
    return zip_record_size +
           (window.size() < zip_record_size
                ? 0
                : zip_field(window, 28, 2) + zip_field(window, 30, 2) + zip_field(window, 32, 2));
  };
  for (std::uint64_t at = start; at < place->end;) {
    if (window.size() < size_of_next()) {
      window = text_at(at, std::min<std::uint64_t>(window_size, place->end - at), buffer);
    }
    const std::size_t size = size_of_next();
    if (window.size() < size || !window.starts_with("PK\1\2")) {
      throw Error(NB_DAMAGED, description_ + " is a damaged ZIP archive: its directory is garbled");
    }
    records_.push_back(parse_zip_record(window.substr(0, size)));
    window.remove_prefix(size);
    at += size;
  }
}

std::uint64_t ZipArchive::data_offset(const ZipRecord& record) const {
  const auto fits = [this](std::uint64_t offset, std::uint64_t size) {
    return offset <= entries_size_ && size <= entries_size_ - offset;
  };
  if (fits(record.header_offset, zip_local_header_size)) {
    Buffer buffer;
    const std::string_view header =
        text_at(entries_offset_ + record.header_offset, zip_local_header_size, buffer);
    const std::uint64_t offset =
        record.header_offset + header.size() + zip_field(header, 26, 2) + zip_field(header, 28, 2);
    if (header.starts_with("PK\3\4") && fits(offset, record.compressed_size)) {
      return entries_offset_ + offset;
    }
  }
  throw Error(NB_DAMAGED, description_ + " is a damaged ZIP archive: " + printable(record.name) +
                              " is not where its directory says");
}

void ZipArchive::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  if (!file_) {
    std::copy_n(memory_.data() + offset, bytes.size(), bytes.data());
  } else if (!bytes.empty() && file_->read_at(offset, bytes) != bytes.size()) {
    throw Error(NB_IO, description_ + " changed while it was being read");
  }
}

std::string_view ZipArchive::text_at(std::uint64_t offset, std::size_t count,
                                     Buffer& buffer) const {
  const std::span<std::byte> bytes = buffer.take(count);
  read_at(offset, bytes);
  return {reinterpret_cast<const char*>(bytes.data()), count};
}

}  // namespace nb
