// Small changes that the runtime makes to a file after it has checked the hash.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace nb {

/// Bits of a file to invert, so that doing it again gives the packed bytes back.
struct Flip {
  std::uint64_t offset = 0;
  std::string bits;

  bool operator==(const Flip&) const = default;
};

/// Applies those that fall in `bytes`, which lie at `offset` in the file.
inline void apply_flips(const std::vector<Flip>& flips, std::uint64_t offset,
                        std::span<std::byte> bytes) {
  for (const Flip& flip : flips) {
    const std::uint64_t end = std::min(flip.offset + flip.bits.size(), offset + bytes.size());
    for (std::uint64_t place = std::max(flip.offset, offset); place < end; ++place) {
      bytes[static_cast<std::size_t>(place - offset)] ^=
          static_cast<std::byte>(flip.bits[static_cast<std::size_t>(place - flip.offset)]);
    }
  }
}

}  // namespace nb
