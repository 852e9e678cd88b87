// The unit that the writers of ZIPs and folders take: a name, and a way to stream the content.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace nb::pack {

using Sink = std::function<void(std::span<const std::byte>)>;

/// One file of an output. `write` streams its bytes in pieces, so it need not fit in memory.
struct Entry {
  std::string name;
  std::uint64_t size = 0;
  std::function<void(const Sink&)> write;
  std::uint32_t permissions = 0;  ///< Its Unix permissions in a ZIP, or 0 for the usual ones.
};

inline Entry text_entry(std::string name, const std::string& text) {
  return {std::move(name), text.size(),
          [text](const Sink& sink) { sink(std::as_bytes(std::span(text))); }};
}

}  // namespace nb::pack
