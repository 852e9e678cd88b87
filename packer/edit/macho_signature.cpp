// Ad hoc code signatures, which hold the hash of each page and no key. Apple silicon loads no code
// without a signature. It is a SuperBlob that holds one CodeDirectory, as in xnu's cs_blobs.h.
#include <algorithm>

#include "base/sha256.hpp"
#include "edit/editors.hpp"

namespace nb::pack {
namespace macho {
namespace {

constexpr unsigned page_bits = 12;
constexpr std::uint64_t page_size = 1U << page_bits;
constexpr std::uint64_t sha256_kind = 2;
constexpr std::uint64_t directory_start = 24;
constexpr std::uint64_t directory_header_size = 88;

std::string page_hashes(const Image& code, std::uint64_t page) {
  std::string hashes;
  for (std::uint64_t offset = 0; offset < code.size(); offset += page) {
    const std::string bytes = code.up_to(offset, page);
    const Digest digest = sha256(std::as_bytes(std::span(bytes)));
    hashes.append(reinterpret_cast<const char*>(digest.data()), digest.size());
  }
  return hashes;
}

std::uint64_t hashes_start(const std::string& identifier) {
  return round_up(directory_start + directory_header_size + identifier.size() + 1, 16);
}

}  // namespace

std::uint64_t signature_size(std::uint64_t code_size, const std::string& identifier) {
  return hashes_start(identifier) + round_up(code_size, page_size) / page_size * sizeof(Digest);
}

Block ad_hoc_signature(const Image& code, MachoFile& file, const std::string& identifier) {
  constexpr std::uint64_t version_with_executable_segment = 0x20400;
  // With this flag, codesign replaces the signature without --force.
  constexpr std::uint64_t linker_signed = 0x20000;
  const std::uint64_t size = signature_size(code.size(), identifier);
  const std::string hashes = page_hashes(code, page_size);
  const Block& text = *file.segment("__TEXT");
  Block blob{"", Order::big};
  blob.add(4, signature_magic).add(4, size).add(4, 1);
  blob.add(4, 0).add(4, directory_start).pad(directory_start);  // the index of its one blob
  // The CodeDirectory: magic, length; version, flags; hashOffset, identOffset; nSpecialSlots,
  // nCodeSlots, codeLimit; hashSize, hashType, platform, pageSize.
  blob.add(4, directory_magic).add(4, size - directory_start);
  blob.add(4, version_with_executable_segment).add(4, ad_hoc_flag | linker_signed);
  blob.add(4, hashes_start(identifier) - directory_start).add(4, directory_header_size);
  blob.add(4, 0).add(4, hashes.size() / sizeof(Digest)).add(4, code.size());
  blob.add(1, sizeof(Digest)).add(1, sha256_kind).add(1, 0).add(1, page_bits);
  blob.add(8, 0).add(8, 0).add(8, 0);  // no scatter list, no team and no 64-bit size
  // The executable segment's offset and size, and whether the file is the main program.
  blob.add(8, text.get(fileoff)).add(8, text.get(filesize));
  blob.add(8, file.header.get(filetype) == mh_execute ? 1 : 0);
  blob.bytes += identifier;
  blob.bytes.resize(hashes_start(identifier));
  blob.bytes += hashes;
  return blob;
}

}  // namespace macho

bool has_stale_signature(const Image& image) {
  // The fields are hashOffset at 16, codeLimit at 32, hashType at 37 and pageSize at 39.
  const std::optional<Block> directory = macho::MachoFile(image).code_directory();
  if (!directory || directory->get({37, 1}) != macho::sha256_kind) {
    return false;  // We cannot check an older kind of hash.
  }
  const std::uint64_t bits =
      std::clamp<std::uint64_t>(directory->get({39, 1}), macho::page_bits, 16);
  const std::string hashes =
      macho::page_hashes(image.part(0, directory->get({32, 4})), std::uint64_t{1} << bits);
  return hashes != directory->part(directory->get({16, 4}), hashes.size()).bytes;
}

}  // namespace nb::pack
