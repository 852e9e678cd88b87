#pragma once

#include <bit>
#include <cstddef>
#include <memory>
#include <span>

namespace nb {

/// Reusable scratch memory. It is not cleared, so pages that are never written cost nothing.
class Buffer {
 public:
  /// `size` bytes of any content, valid until the next call.
  std::span<std::byte> take(std::size_t size) {
    if (size > capacity_) {
      // Each new block's pages are faulted in afresh, so it leaves room for larger requests.
      const std::size_t capacity = std::bit_ceil(size);
      bytes_.reset(new std::byte[capacity]);  // NOLINT(modernize-make-unique): that would clear it
      capacity_ = capacity;
    }
    return {bytes_.get(), size};
  }

 private:
  std::unique_ptr<std::byte[]> bytes_;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t capacity_ = 0;
};

}  // namespace nb
