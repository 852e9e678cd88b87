#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "base/buffer.hpp"
#include "base/sha256.hpp"
#include "format/manifest.hpp"

struct ZSTD_DCtx_s;

namespace nb {

/// Turns packed frames into checked content. One serves one thread at a time.
///
/// Two frames are hashed at once, so one is held back until the next comes, or until flush().
/// Frames may therefore be delivered out of order. Both calls throw BadObject.
class FrameDecoder {
 public:
  /// Gets a frame's content once it has matched its hash. The bytes last only for the call.
  using Delivery = std::function<void(std::span<const std::byte> content)>;

  FrameDecoder();

  void decode(const File& file, const Frame& frame, std::span<const std::byte> packed,
              Delivery deliver);
  void flush();

 private:
  struct Decoded {
    const File* file;
    const Frame* frame;
    Delivery deliver;
    std::span<const std::byte> content;
    std::span<const std::byte> unhashed;
    Sha256 hash;
  };

  bool decompress(const Frame& frame, std::span<const std::byte> packed,
                  std::span<std::byte> content);
  static void check_and_deliver(Decoded& decoded);

  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;
  std::optional<Decoded> held_;
  Buffer held_buffer_;
  Buffer spare_buffer_;
};

}  // namespace nb
