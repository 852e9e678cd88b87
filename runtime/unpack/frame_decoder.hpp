// Decompresses the frames of a packed file and checks their hashes. Used for unpacking, and by
// nbpack when it verifies a bundle.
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

/// One decoder may be used by one thread at a time.
///
/// With x86's SHA instructions, hashing two frames together is faster than hashing them in turn. So
/// a frame is held back until a later one arrives or flush() is called, and frames may be delivered
/// out of order. decode() and flush() throw BadObject.
class FrameDecoder {
 public:
  /// Receives a frame's content after it has matched its hash. The bytes are valid during the call.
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
