#include "binary/file_cache.hpp"

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "host/host.hpp"
#include "report/diagnostics.hpp"

namespace nb::pack {

const ParsedFile& FileCache::read(const Path& path, bool as_program) {
  host::stop_if_interrupted();
  auto found = parsed_.find({path, as_program});
  if (found == parsed_.end()) {
    found = parsed_.emplace(std::pair(path, as_program), read_file(path, as_program)).first;
  }
  return found->second;
}

const std::string& FileCache::sha256(const Extent& bytes) {
  std::string& hex = hashes_[bytes];
  if (hex.empty()) {
    if (std::filesystem::file_size(bytes.path) < bytes.offset + bytes.size) {
      throw Error(NB_IO, shown(bytes.path) + ": it changed while it was being packed");
    }
    const Image image = bytes.open();
    Sha256 hash;
    for (std::uint64_t offset = 0; offset < image.size(); offset += Image::chunk_size) {
      const std::string chunk = image.up_to(offset, Image::chunk_size);
      hash.add(std::as_bytes(std::span(chunk)));
    }
    hex = to_hex(hash.finish());
  }
  return hex;
}

bool FileCache::same_bytes(const Extent& first, const Extent& second) {
  return first == second || (first.size == second.size && sha256(first) == sha256(second));
}

}  // namespace nb::pack
