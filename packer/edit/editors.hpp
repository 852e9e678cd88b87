// The editor of each format, and the form in which an editor gives its result.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "binary/elf_file.hpp"
#include "binary/macho_file.hpp"
#include "edit/edit.hpp"

namespace nb::pack {

/// Describes a file as pieces that are laid over one another, in order. Gaps hold zeros.
class Rewrite {
 public:
  explicit Rewrite(const Image& first) { put(0, first); }

  /// A piece that reaches beyond the end makes the file longer, even if it is empty.
  void put(std::uint64_t offset, const Image& piece) { pieces_.emplace_back(offset, piece); }
  void put(std::uint64_t offset, Block piece);
  /// Keeps only this much of the first piece.
  void cut_first(std::uint64_t size) {
    pieces_.front().second = pieces_.front().second.part(0, size);
  }
  /// Returns a view that computes the file's bytes as they are read.
  [[nodiscard]] Image image() const;

 private:
  std::vector<std::pair<std::uint64_t, Image>> pieces_;
};

namespace elf {
Image edit(const Image& image, const ElfFacts& facts, const Edits& edits);

/// Writes the segments, tags and strings of `file`, which is a changed copy of `original`. A table
/// that outgrows its place goes into a new loadable segment at the end. No code and no data moves.
void lay_out(const ElfFile& original, ElfFile& file, Rewrite& rewrite);

/// Writes the ELF header, and the program and section headers at the offsets that it gives.
void put_headers(const ElfFile& file, Rewrite& rewrite);

/// Returns the number of bytes that stripping would remove. Throws Malformed.
std::uint64_t debug_bytes(const Image& image);

/// Returns a view of the stripped file. Addresses and section numbers do not change. In an
/// executable, the program headers keep their offset, from which older kernels compute AT_PHDR.
Image stripped(const Image& image, bool is_program);
}  // namespace elf

namespace pe {
Image edit(const Image& image, const Edits& edits);
}

namespace macho {
Image edit(const Image& image, const Binary& binary, const Edits& edits);

/// Returns the size of the ad hoc signature for `code_size` bytes. It must be known in advance,
/// because it goes into a load command that is itself hashed.
std::uint64_t signature_size(std::uint64_t code_size, const std::string& identifier);
/// Signs `code`, which is the whole file up to the place of its signature.
Block ad_hoc_signature(const Image& code, MachoFile& file, const std::string& identifier);
}  // namespace macho

}  // namespace nb::pack
