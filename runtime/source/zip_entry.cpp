#include "source/zip_entry.hpp"

#include <zlib.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <utility>

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace nb {
namespace {

class Inflater {
 public:
  Inflater(ByteStream compressed, Framing framing, std::string failure)
      : compressed_(std::move(compressed)), framing_(framing), failure_(std::move(failure)) {
    start();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  std::size_t read(std::span<std::byte> buffer) {
    const auto room = static_cast<uInt>(std::min<std::size_t>(buffer.size(), UINT_MAX));
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = room;
    while (stream_.avail_out > 0 && has_more()) {
      const int result = inflate(&stream_, Z_NO_FLUSH);
      if (result == Z_MEM_ERROR) {
        throw std::bad_alloc();
      }
      if (result != Z_OK && result != Z_STREAM_END) {
        const char* reason = stream_.msg == nullptr ? "it was cut short" : stream_.msg;
        throw Error(NB_DAMAGED, failure_ + "its deflated data is damaged: " + reason);
      }
      has_ended_ = result == Z_STREAM_END;
    }
    return room - stream_.avail_out;
  }

 private:
  void start() {
    // zlib takes the framing from the window bits: adding 16 means gzip, and negating means raw.
    if (inflateInit2(&stream_, framing_ == Framing::gzip ? MAX_WBITS + 16 : -MAX_WBITS) != Z_OK) {
      throw std::bad_alloc();
    }
    has_ended_ = false;
  }

  /// Refills the input, and returns whether there is more to inflate.
  bool has_more() {
    if (stream_.avail_in == 0) {
      const std::span<std::byte> input = input_.take(65536);
      stream_.next_in = reinterpret_cast<Bytef*>(input.data());
      stream_.avail_in = static_cast<uInt>(compressed_(input));
    }
    // After a gzip member comes another, or the zeros that tar adds when it writes to a pipe.
    if (has_ended_ && framing_ == Framing::gzip && stream_.avail_in > 0 && *stream_.next_in != 0) {
      inflateEnd(&stream_);
      start();
    }
    return !has_ended_;
  }

  ByteStream compressed_;
  Framing framing_;
  std::string failure_;
  Buffer input_;
  z_stream stream_{};
  bool has_ended_ = false;
};

ByteStream compressed_data(const ZipArchive& archive, const ZipRecord& record) {
  return [&archive, offset = archive.data_offset(record),
          left = record.compressed_size](std::span<std::byte> buffer) mutable {
    buffer = buffer.first(static_cast<std::size_t>(std::min<std::uint64_t>(buffer.size(), left)));
    archive.read_at(offset, buffer);
    offset += buffer.size();
    left -= buffer.size();
    return buffer.size();
  };
}

/// Wraps `content`, and throws if its size or CRC differs from the record's. The check runs before
/// the last bytes are returned, since a caller that knows the size may not read again.
ByteStream checked(ByteStream content, const ZipRecord& record, CheckCrc check_crc,
                   const std::string& failure) {
  return [content = std::move(content), &record, check_crc, failure, left = record.size,
          crc = uLong{0}](std::span<std::byte> buffer) mutable {
    const std::size_t count = content(buffer);
    if (count > left || (count == 0 && left > 0 && !buffer.empty())) {
      throw Error(NB_DAMAGED,
                  failure + "it does not have the size that the archive's directory gives");
    }
    left -= count;
    if (check_crc == CheckCrc::yes && count > 0) {
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(buffer.data()), count);
    }
    if (check_crc == CheckCrc::yes && left == 0 && crc != record.crc32) {
      throw Error(NB_DAMAGED, failure + "its CRC-32 is wrong");
    }
    return count;
  };
}

}  // namespace

ByteStream inflated(ByteStream compressed, Framing framing, const std::string& failure) {
  return [inflater = std::make_shared<Inflater>(std::move(compressed), framing, failure)](
             std::span<std::byte> buffer) { return inflater->read(buffer); };
}

ByteStream decode_stored_or_deflated(const ZipRecord& record, ByteStream compressed,
                                     const std::string& failure) {
  if (record.method == ZipMethod::stored) {
    return compressed;
  }
  if (record.method == ZipMethod::deflated) {
    return inflated(std::move(compressed), Framing::raw, failure);
  }
  throw Error(NB_DAMAGED, failure +
                              "it is neither stored nor deflated, but has compression method " +
                              std::to_string(static_cast<unsigned>(record.method)));
}

ByteStream open_zip_entry(const ZipArchive& archive, const ZipRecord& record, ZipDecoder decoder,
                          CheckCrc check_crc) {
  const std::string failure =
      "cannot read " + archive.description() + ": " + printable(record.name) + ": ";
  constexpr std::uint16_t is_encrypted = 1;
  if ((record.flags & is_encrypted) != 0) {
    throw Error(NB_DAMAGED, failure + "it is encrypted");
  }
  if (record.size == 0 && record.crc32 == 0) {  // Tools disagree on how to store an empty file.
    return [](std::span<std::byte> /*buffer*/) { return std::size_t{0}; };
  }
  ByteStream content = decoder(record, compressed_data(archive, record), failure);
  return checked(std::move(content), record, check_crc, failure);
}

}  // namespace nb
