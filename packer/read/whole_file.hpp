#pragma once

#include <filesystem>
#include <string>

#include "base/text.hpp"
#include "os/file.hpp"

namespace nb::pack {

/// A small file, such as a configuration or a key.
inline std::string read_whole_file(const std::filesystem::path& path) {
  constexpr std::uint64_t limit = 16U << 20U;
  const os::File file = os::File::open(path);
  if (file.size() > limit) {
    throw Error(NB_IO, printable(path.native()) + " is larger than the limit of 16 MiB");
  }
  std::string text(file.size(), '\0');
  text.resize(file.read_at(0, std::as_writable_bytes(std::span(text))));
  return text;
}

}  // namespace nb::pack
