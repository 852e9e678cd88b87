#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

struct SHA256state_st;

namespace nb {

using Digest = std::array<std::byte, 32>;

/// A running SHA-256.
class Sha256 {
 public:
  static constexpr std::size_t block_size = 64;

  Sha256();
  Sha256(Sha256&& other) noexcept;
  Sha256& operator=(Sha256&& other) noexcept;
  ~Sha256();

  void add(std::span<const std::byte> bytes);
  /// Adds text with its length, so that a run of fields cannot be read in two ways.
  void add_field(std::string_view text);
  Digest finish();

  /// Whether all that was added makes whole blocks.
  [[nodiscard]] bool is_between_blocks() const;
  /// Between blocks, counts `size` more bytes of whole blocks as added. Returns the eight words of
  /// the state, into which the caller must compress them.
  std::uint32_t* hand_over(std::size_t size);

 private:
  std::unique_ptr<SHA256state_st> state_;
};

Digest sha256(std::span<const std::byte> bytes);

}  // namespace nb
