// A set of symbols' hashes, for comparing one library's symbols with those of many others. A large
// bundle has over 100,000 symbols, and this way hardly any of their names are read.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "base/elf_symbols.hpp"

namespace nb::os {

/// Holds values of symbol_hash(), behind a Bloom filter.
class SymbolFilter {
 public:
  explicit SymbolFilter(std::vector<std::uint32_t> hashes)
      : hashes_(std::move(hashes)), words_(std::bit_ceil(hashes_.size() + 1)) {
    for (const std::uint32_t hash : hashes_) {
      // The lowest bit of a symbol_hash() is always 1, so the index leaves it out.
      words_[(hash >> 1U) & (words_.size() - 1)] |= bits_of(hash);
    }
  }

  template <typename Map>
  static SymbolFilter of_keys(const Map& symbols) {
    std::vector<std::uint32_t> hashes;
    hashes.reserve(symbols.size());
    for (const auto& symbol : symbols) {
      hashes.push_back(symbol_hash(symbol.first));
    }
    return SymbolFilter(std::move(hashes));
  }

  /// Whether one of `hashes` is in the set. Unlike matches(), this has no false positives.
  [[nodiscard]] bool contains_any(const std::vector<std::uint32_t>& hashes) const {
    const std::vector<std::size_t> places = matches(hashes);
    return std::any_of(places.begin(), places.end(), [&](std::size_t place) {
      return std::find(hashes_.begin(), hashes_.end(), hashes[place]) != hashes_.end();
    });
  }

  /// Returns the positions in `hashes` of those that may be in the set. The core is optimised for
  /// size and inlines little, so this hot loop uses raw pointers instead of vector accessors.
  [[nodiscard]] std::vector<std::size_t> matches(const std::vector<std::uint32_t>& hashes) const {
    const std::uint64_t* words = words_.data();
    const std::size_t mask = words_.size() - 1;
    const std::uint32_t* first = hashes.data();
    std::vector<std::size_t> places;
    for (std::size_t place = 0, count = hashes.size(); place < count; ++place) {
      const std::uint64_t bits = bits_of(first[place]);
      if ((words[(first[place] >> 1U) & mask] & bits) == bits) {
        places.push_back(place);
      }
    }
    return places;
  }

 private:
  [[gnu::always_inline]] static std::uint64_t bits_of(std::uint32_t hash) {
    // Multiplying by 2^64 over the golden ratio mixes the hash. Its top 18 bits then pick 3 bits.
    const std::uint64_t mixed = hash * 0x9e3779b97f4a7c15U;
    constexpr std::uint64_t one = 1;
    return one << (mixed >> 58U) | one << (mixed >> 52U & 63U) | one << (mixed >> 46U & 63U);
  }

  std::vector<std::uint32_t> hashes_;
  std::vector<std::uint64_t> words_;
};

}  // namespace nb::os
