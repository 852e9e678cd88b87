#include "source/source.hpp"

#include <algorithm>

namespace nb {

std::size_t Source::read(std::span<std::byte> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const std::size_t count = read_some(buffer.subspan(filled));
    if (count == 0) {
      break;
    }
    filled += count;
  }
  return filled;
}

std::optional<std::string> Source::read_entry(const std::string& entry, std::size_t limit) {
  if (!open(entry)) {
    return std::nullopt;
  }
  std::string bytes;
  std::size_t filled = 0;
  while (filled == bytes.size() && filled <= limit) {
    bytes.resize(std::min(limit + 1, 2 * filled + 16384));
    filled += read(std::as_writable_bytes(std::span(bytes)).subspan(filled));
  }
  bytes.resize(filled);
  return bytes;
}

}  // namespace nb
