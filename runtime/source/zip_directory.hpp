// Random access to a ZIP. libarchive only moves forward, and reads the whole central directory at
// each start. So it is shown each entry as a ZIP of its own, whose directory has that one record.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"

namespace nb {

struct ZipBytes {
  std::uint64_t size = 0;
  /// Gives all of a range that lies within `size`, in the buffer unless it is in memory already.
  std::function<std::string_view(std::uint64_t offset, std::size_t count, Buffer&)> read;
};

struct ZipDirectory {
  struct Record {
    std::string name;
    std::string bytes;
  };

  /// Where the entries lie. They start after the launch script of an executable JAR.
  std::uint64_t entries_offset = 0;
  std::uint64_t entries_size = 0;
  std::vector<Record> records;

  /// What must follow the entries, to make a ZIP that lists only this one.
  [[nodiscard]] std::string ending_for(const Record& record) const;
};

/// Throws NB_DAMAGED, about `description`, if there is no whole directory.
ZipDirectory read_zip_directory(const ZipBytes& zip, const std::string& description);

}  // namespace nb
