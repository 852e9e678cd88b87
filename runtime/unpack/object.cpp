#include "unpack/object.hpp"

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

}  // namespace nb
