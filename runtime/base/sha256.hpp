#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

struct SHA256state_st;

namespace nb {

using Digest = std::array<std::byte, 32>;

/// A running SHA-256.
class Sha256 {
 public:
  Sha256();
  Sha256(Sha256&& other) noexcept;
  Sha256& operator=(Sha256&& other) noexcept;
  ~Sha256();

  void add(std::span<const std::byte> bytes);
  /// Adds text with its length, so that a run of fields cannot be read in two ways.
  void add_field(std::string_view text);
  Digest finish();

 private:
  std::unique_ptr<SHA256state_st> state_;
};

Digest sha256(std::span<const std::byte> bytes);

}  // namespace nb
