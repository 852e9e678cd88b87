#include "unpack/object.hpp"

#include <zstd.h>

namespace nb {

ObjectReader::ObjectReader(Source& source, const Location& location, const File& file)
    : source_(source), file_(file) {
  bool present = false;
  try {
    present = source.open(location.object(file.content.object));
  } catch (const Error& error) {
    throw BadObject(file, error.what(), error.code());
  }
  if (!present) {
    throw BadObject(file, "its entry is missing");
  }
}

std::span<const std::byte> ObjectReader::read(const Frame& frame, Buffer& buffer) {
  const std::span<std::byte> packed = buffer.take(frame.packed_size);
  if (read_bytes(packed) < packed.size()) {
    throw BadObject(file_, "its entry is truncated");
  }
  return packed;
}

void ObjectReader::finish() {
  std::byte extra{};
  if (read_bytes({&extra, 1}) != 0) {
    throw BadObject(file_, "its entry is longer than the manifest says");
  }
}

std::size_t ObjectReader::read_bytes(std::span<std::byte> buffer) {
  try {
    return source_.read(buffer);
  } catch (const Error& error) {
    throw BadObject(file_, error.what(), error.code());
  }
}

FrameDecoder::FrameDecoder() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) {
    throw std::bad_alloc();
  }
}

std::span<const std::byte> FrameDecoder::decode(const File& file, const Frame& frame,
                                                std::span<const std::byte> packed) {
  // Decoding in one call needs no window of its own, whatever the frame's header asks for.
  const std::span<std::byte> content = content_.take(frame.size);
  const std::size_t size = ZSTD_decompressDCtx(context_.get(), content.data(), content.size(),
                                               packed.data(), packed.size());
  if (ZSTD_isError(size) != 0 || size != frame.size) {
    throw BadObject(file, "its entry does not decompress to what the manifest says");
  }
  if (sha256(content) != frame.sha256) {
    throw BadObject(file, "its content does not match its SHA-256 hash");
  }
  return content;
}

}  // namespace nb
