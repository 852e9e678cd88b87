// The headers, imports and exports of a PE file, shared by the PE reader and editor. It follows
// Microsoft's "PE Format". An "address" here is a relative virtual address (RVA).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "binary/image.hpp"

namespace nb::pack::pe {

/// Fields of the COFF and optional headers, counted from the "PE\0\0" signature.
inline constexpr Field machine{4, 2}, section_count{6, 2}, optional_size{20, 2},
    characteristics{22, 2}, magic{24, 2}, linker_major{26, 1}, linker_minor{27, 1},
    section_alignment{56, 4}, file_alignment{60, 4}, image_size{80, 4}, headers_size{84, 4},
    checksum{88, 4};
/// Fields of a section header.
inline constexpr Field virtual_size{8, 4}, virtual_address{12, 4}, raw_size{16, 4},
    raw_offset{20, 4}, section_flags{36, 4};
inline constexpr unsigned section_size = 40;
inline constexpr unsigned export_header_size = 40;

/// The data directories that we use, by index.
enum class Table : unsigned {
  exports = 0,
  imports = 1,
  certificate = 4,
  debug = 6,
  bound_imports = 11,
  delay_imports = 13,
  managed = 14,
};

struct Span {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
};

/// An entry of the import table or of the delay-import table.
struct Reference {
  std::string dll;
  std::uint64_t offset = 0;  ///< The file offset of the field that points at the DLL's name.
  bool delayed = false;
  /// The address of the import lookup table. It is 0 for a delay import.
  std::uint64_t functions = 0;
};

/// An export that redirects to an export of another DLL.
struct Forwarder {
  std::string text;          ///< Such as "NTDLL.RtlAllocateHeap".
  std::uint64_t offset = 0;  ///< The file offset of its entry in the export address table.

  [[nodiscard]] std::string dll() const;
};

class PeFile {
 public:
  explicit PeFile(Image file);

  [[nodiscard]] bool is_64_bit() const { return headers.get(magic) == 0x20b; }
  /// Returns the header field that holds a table's address. The table's size follows it.
  [[nodiscard]] Field place_of(Table table) const;
  /// Returns a table's address and size, or zeros if the file has no such table. The certificate
  /// table is not mapped into memory, so its start is a file offset.
  [[nodiscard]] Span span_of(Table table) const;
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t address) const;
  [[nodiscard]] std::string text_at(std::uint64_t address) const;

  [[nodiscard]] std::vector<Reference> imports() const;
  [[nodiscard]] std::vector<std::string> functions_of(const Reference& import) const;
  [[nodiscard]] std::vector<Forwarder> forwarders() const;
  [[nodiscard]] std::vector<std::string> export_names() const;

  const Image image;
  std::uint64_t headers_offset = 0;
  Block headers;
  std::vector<Block> sections;

 private:
  [[nodiscard]] Block block_at(std::uint64_t address, std::uint64_t count) const;
};

}  // namespace nb::pack::pe
