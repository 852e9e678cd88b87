#include "archive/zip_members.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <map>

#include "archive/libarchive_reader.hpp"
#include "archive/member.hpp"
#include "report/diagnostics.hpp"
#include "util/percent.hpp"
#include "util/unicode.hpp"

namespace nb::pack {
namespace {

ZipArchive open_zip(const Path& file) {
  return {shown(file), std::make_shared<os::File>(os::File::open(text_of(file)))};
}

/// Returns the entry's name, in UTF-8 if the archive has it in that encoding.
std::string name_of(const ZipRecord& record) {
  // A tool that stores the name in a code page may add this field: a version byte of 1, the stored
  // name's CRC-32, and the name in UTF-8. A wrong CRC-32 means that the entry was renamed since.
  constexpr std::uint16_t unicode_path = 0x7075;
  const std::string_view field = record.extra_field(unicode_path);
  const std::string_view stored = record.stored_name;
  const uLong crc = ::crc32_z(0, reinterpret_cast<const Bytef*>(stored.data()), stored.size());
  std::string header = "\1";
  for (const unsigned shift : {0U, 8U, 16U, 24U}) {
    header += static_cast<char>(crc >> shift);
  }
  return field.size() > header.size() && field.starts_with(header)
             ? with_forward_slashes(std::string(field.substr(header.size())))
             : record.name;
}

bool is_nuget_package(const Path& file, const ZipArchive& zip) {
  const auto has = [&](auto test) { return std::ranges::any_of(zip.records(), test); };
  return lower_case(text_of(file.extension())) == ".nupkg" ||
         (has([](const ZipRecord& record) { return record.name == "[Content_Types].xml"; }) &&
          has([](const ZipRecord& record) { return record.name.ends_with(".nuspec"); }));
}

/// NuGet's packers write names such as libxml%2B%2B.so, and NuGet unescapes them when it unpacks.
std::string as_nuget_unpacks(const std::string& name) {
  std::string decoded = percent_decoded(name);
  return characters_of(decoded) ? decoded : name;
}

/// In a ZIP, LZMA data starts with four bytes of version and length, and five of properties.
/// libarchive expects a .lzma file, which starts with the properties and then the unpacked size.
ByteStream as_lzma_file(const ZipRecord& record, ByteStream compressed) {
  std::array<char, 9> start{};
  // One read is enough, because this stream fills the buffer unless the data ends.
  compressed(std::as_writable_bytes(std::span(start)));
  std::string header(start.begin() + 4, start.end());
  constexpr std::uint16_t has_end_marker = 2;
  const std::uint64_t size = (record.flags & has_end_marker) != 0 ? UINT64_MAX : record.size;
  for (unsigned shift = 0; shift < 64; shift += 8) {
    header += static_cast<char>(size >> shift);
  }
  return [header, compressed = std::move(compressed)](std::span<std::byte> buffer) mutable {
    const std::size_t count = header.copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
    header.erase(0, count);
    return count > 0 ? count : compressed(buffer);
  };
}

/// A ZipDecoder that leaves to libarchive the methods that the runtime does not accept.
ByteStream decode_any_method(const ZipRecord& record, ByteStream compressed,
                             const std::string& failure) {
  if (record.method == ZipMethod::stored || record.method == ZipMethod::deflated) {
    return decode_stored_or_deflated(record, std::move(compressed), failure);
  }
  static const std::map<ZipMethod, int> filters{{ZipMethod::bzip2, ARCHIVE_FILTER_BZIP2},
                                                {ZipMethod::lzma, ARCHIVE_FILTER_LZMA},
                                                {ZipMethod::zstd, ARCHIVE_FILTER_ZSTD},
                                                {ZipMethod::xz, ARCHIVE_FILTER_XZ}};
  if (!filters.contains(record.method)) {
    throw Error(NB_DAMAGED,
                failure + "it has compression method " +
                    std::to_string(static_cast<unsigned>(record.method)) +
                    ", and nbpack reads only deflate, bzip2, LZMA, xz and zstd" +
                    detail("fix", "unpack the archive with another tool, and name the folder"));
  }
  if (record.method == ZipMethod::lzma) {
    compressed = as_lzma_file(record, std::move(compressed));
  }
  const auto reader = std::make_shared<LibarchiveReader>(failure);
  archive_read_support_format_raw(reader->handle());
  reader->require(archive_read_append_filter(reader->handle(), filters.at(record.method)) ==
                  ARCHIVE_OK);
  reader->open(std::move(compressed));
  reader->require(reader->next_header() != nullptr);
  return [reader](std::span<std::byte> buffer) { return reader->read(buffer); };
}

/// Opens the entry at the first read, so that a damaged entry fails only if it is read.
ByteStream content_of(const ZipArchive& zip, const ZipRecord& record) {
  return [&zip, &record, content = ByteStream()](std::span<std::byte> buffer) mutable {
    if (!content) {
      content = open_zip_entry(zip, record, decode_any_method, CheckCrc::yes);
    }
    return content(buffer);
  };
}

/// Reads a symlink's target from its content. Returns nothing if that is damaged or too long.
std::optional<std::string> symlink_target(const ZipArchive& zip, const ZipRecord& record) {
  constexpr std::size_t longest_path = 4096;
  std::string target(longest_path, '\0');
  try {
    target.resize(content_of(zip, record)(std::as_writable_bytes(std::span(target))));
  } catch (const Error&) {
    return std::nullopt;
  }
  return target.size() == record.size ? std::optional(target) : std::nullopt;
}

Member zip_member(const ZipArchive& zip, const ZipRecord& record, std::string name) {
  constexpr std::uint32_t type_bits = 0170000;
  constexpr std::uint32_t pipe = 0010000;  // Info-ZIP gives this type to what it read from a pipe
  constexpr std::uint32_t folder = 0040000;
  constexpr std::uint32_t regular = 0100000;
  constexpr std::uint32_t symlink = 0120000;
  const std::uint32_t type = record.unix_mode & type_bits;
  Member member{std::move(name), Member::Kind::file, "", record.size, content_of(zip, record)};
  if (type == folder || member.name.ends_with('/')) {
    member.kind = Member::Kind::folder;
  } else if (type == symlink) {
    if (std::optional<std::string> target = symlink_target(zip, record)) {
      member.kind = Member::Kind::link;
      member.target = std::move(*target);
    }
  } else if (type != 0 && type != regular && type != pipe) {
    member.kind = Member::Kind::special;
  }
  return member;
}

}  // namespace

bool has_zip_directory(const Path& file) {
  try {
    open_zip(file);
    return true;
  } catch (const Error& error) {
    if (error.code() != NB_DAMAGED) {
      throw;
    }
    return false;
  }
}

void for_each_zip_member(const Path& file, const MemberVisit& visit) {
  const ZipArchive zip = open_zip(file);
  const bool is_package = is_nuget_package(file, zip);
  for (const ZipRecord& record : zip.records()) {
    visit(
        zip_member(zip, record, is_package ? as_nuget_unpacks(name_of(record)) : name_of(record)));
  }
}

void for_each_zip_entry(const Path& file, const std::function<void(const Entry&)>& visit) {
  const ZipArchive zip = open_zip(file);
  Buffer buffer;
  const std::span<std::byte> chunk = buffer.take(65536);
  for (const ZipRecord& record : zip.records()) {
    const Member member = zip_member(zip, record, name_of(record));
    if (member.kind == Member::Kind::link) {
      throw Error(NB_DAMAGED,
                  shown(file) + " holds a link, which cannot be kept: " + printable(member.name));
    }
    const auto write = [&](const Sink& sink) {
      while (const std::size_t count = member.read(chunk)) {
        sink(chunk.first(count));
      }
    };
    visit({member.name, member.size, write, record.unix_mode & 0777U});
  }
}

}  // namespace nb::pack
