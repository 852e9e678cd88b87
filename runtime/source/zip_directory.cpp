// The records and their fields are those of PKWARE's APPNOTE, section 4.3.
#include "source/zip_directory.hpp"

#include <algorithm>
#include <optional>

#include "base/error.hpp"

namespace nb {
namespace {

constexpr std::size_t zip_record_size = 46;
constexpr std::size_t zip64_end_size = 56;
constexpr std::size_t zip64_locator_size = 20;
constexpr std::size_t zip_end_size = 22;

std::uint64_t zip_field(std::string_view record, std::size_t offset, std::size_t width) {
  std::uint64_t value = 0;
  while (width > 0) {
    value = value << 8U | static_cast<unsigned char>(record[offset + --width]);
  }
  return value;
}

std::string as_zip_field(std::uint64_t value, std::size_t width) {
  std::string bytes;
  for (; bytes.size() < width; value >>= 8U) {
    bytes += static_cast<char>(value);
  }
  return bytes;
}

struct DirectoryPlace {
  std::uint64_t size;
  /// From the start of the entries.
  std::uint64_t offset;
  /// From the start of the file.
  std::uint64_t end;
};

std::optional<DirectoryPlace> find_zip_directory(const ZipBytes& zip) {
  constexpr std::size_t zip64_size = zip64_end_size + zip64_locator_size;
  constexpr std::size_t longest_comment = 65535;
  const auto count = std::min<std::uint64_t>(zip.size, zip64_size + zip_end_size + longest_comment);
  Buffer buffer;
  const std::string_view tail = zip.read(zip.size - count, count, buffer);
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
  place.end = zip.size - count + at;
  const bool fits = place.size <= place.end && place.offset <= place.end - place.size;
  return fits ? std::optional(place) : std::nullopt;
}

/// Some tools on Windows part folders with backslashes.
std::string with_slashes(std::string name) {
  if (name.find('/') == std::string::npos) {
    std::replace(name.begin(), name.end(), '\\', '/');
  }
  return name;
}

}  // namespace

std::string ZipDirectory::ending_for(const Record& record) const {
  constexpr unsigned version_zip64 = 45;
  const std::string size = as_zip_field(record.bytes.size(), 8);
  const std::string version = as_zip_field(version_zip64, 2);
  const std::string first_disk = as_zip_field(0, 4);
  const std::string one = as_zip_field(1, 8);
  const std::string zip64_end = "PK\6\6" + as_zip_field(zip64_end_size - 12, 8) + version +
                                version + first_disk + first_disk + one + one + size +
                                as_zip_field(entries_size, 8);
  const std::string locator = "PK\6\7" + first_disk +
                              as_zip_field(entries_size + record.bytes.size(), 8) +
                              as_zip_field(1, 4);
  const std::string end = "PK\5\6" + first_disk + std::string(12, '\xff') + as_zip_field(0, 2);
  return record.bytes + zip64_end + locator + end;
}

ZipDirectory read_zip_directory(const ZipBytes& zip, const std::string& description) {
  const std::optional<DirectoryPlace> place = find_zip_directory(zip);
  if (!place) {
    throw Error(NB_DAMAGED, description + " is not a ZIP archive, or was cut short");
  }
  const std::uint64_t start = place->end - place->size;
  ZipDirectory directory{start - place->offset, place->offset, {}};
  // A window at a time, so that a false size costs no memory. The longest record is 197 KB.
  constexpr std::size_t window_size = 262144;
  Buffer buffer;
  std::string_view window;
  const auto size_of_next = [&window] {
    return zip_record_size +
           (window.size() < zip_record_size
                ? 0
                : zip_field(window, 28, 2) + zip_field(window, 30, 2) + zip_field(window, 32, 2));
  };
  for (std::uint64_t at = start; at < place->end;) {
    if (window.size() < size_of_next()) {
      window = zip.read(at, std::min<std::uint64_t>(window_size, place->end - at), buffer);
    }
    const std::size_t size = size_of_next();
    if (window.size() < size || !window.starts_with("PK\1\2")) {
      throw Error(NB_DAMAGED, description + " is a damaged ZIP archive: its directory is garbled");
    }
    const std::string name(window.substr(zip_record_size, zip_field(window, 28, 2)));
    directory.records.push_back({with_slashes(name), std::string(window.substr(0, size))});
    window.remove_prefix(size);
    at += size;
  }
  return directory;
}

}  // namespace nb
