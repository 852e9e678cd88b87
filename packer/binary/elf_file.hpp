// The headers and the dynamic section of an ELF file, shared by the ELF reader and the ELF editors.
// Constants and fields have the System V ABI's names.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "binary/image.hpp"

namespace nb::pack::elf {

// clang-format off
enum : std::uint32_t {
  et_exec = 2, et_dyn = 3,
  em_386 = 3, em_mips = 8, em_ppc = 20, em_ppc64 = 21, em_s390 = 22, em_arm = 40, em_x86_64 = 62,
  em_aarch64 = 183, em_riscv = 243, em_loongarch = 258,
  pt_load = 1, pt_dynamic = 2, pt_interp = 3, pt_note = 4, pt_phdr = 6, pt_tls = 7,
  pt_gnu_stack = 0x6474e551,
  pf_x = 1, pf_w = 2, pf_r = 4, shf_alloc = 2,
  sht_symtab = 2, sht_strtab = 3, sht_hash = 5, sht_dynamic = 6, sht_note = 7, sht_nobits = 8,
  sht_dynsym = 11, sht_gnu_hash = 0x6ffffff6, sht_verdef = 0x6ffffffd, sht_verneed = 0x6ffffffe,
  sht_versym = 0x6fffffff,
  dt_needed = 1, dt_pltrelsz = 2, dt_hash = 4, dt_strtab = 5, dt_symtab = 6, dt_rela = 7,
  dt_relasz = 8, dt_strsz = 10, dt_init = 12, dt_soname = 14, dt_rpath = 15, dt_rel = 17,
  dt_relsz = 18, dt_pltrel = 20, dt_jmprel = 23, dt_runpath = 29, dt_flags = 30,
  dt_gnu_hash = 0x6ffffef5, dt_versym = 0x6ffffff0, dt_flags_1 = 0x6ffffffb,
  dt_verdef = 0x6ffffffc, dt_verneed = 0x6ffffffe,
  dt_auxiliary = 0x7ffffffd, dt_filter = 0x7fffffff,
  df_bind_now = 8, df_static_tls = 0x10, df_1_now = 1, df_1_noopen = 0x40, df_1_pie = 0x8000000,
  stb_local = 0, stb_global = 1, stb_weak = 2, stb_gnu_unique = 10, stt_object = 1, stt_func = 2,
  stt_tls = 6,
};
// clang-format on

/// The smallest page size of any Linux kernel.
inline constexpr std::uint64_t smallest_page = 4096;

/// In DT_VERSYM, this value means that a symbol has no version.
inline constexpr std::uint64_t global_version = 1;

inline constexpr Field ei_version{6, 1}, ei_osabi{7, 1}, e_type{16, 2}, e_machine{18, 2},
    e_version{20, 4}, p_type{0, 4}, st_name{0, 4};
/// Fields of the records for symbol versions: Verneed, Vernaux and Verdef.
inline constexpr Field vn_file{4, 4}, vn_aux{8, 4}, vn_next{12, 4};
inline constexpr Field vna_hash{0, 4}, vna_flags{4, 2}, vna_other{6, 2}, vna_name{8, 4},
    vna_next{12, 4};
inline constexpr Field vd_ndx{4, 2}, vd_hash{8, 4}, vd_aux{12, 4}, vd_next{16, 4};

/// The record sizes and field positions that differ between 32-bit and 64-bit files.
struct Layout {
  unsigned word, header_size, segment_size, section_size, symbol_size;
  Field e_phoff, e_shoff, e_flags, e_phentsize, e_phnum, e_shnum, e_shstrndx;
  Field p_flags, p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align;
  Field st_info, st_other, st_shndx, st_value, st_size;

  /// st_info has a symbol's binding in its high four bits, and its type in its low four.
  [[nodiscard]] std::uint64_t binding_of(const Block& symbol) const {
    return symbol.get(st_info) / 16;
  }
  [[nodiscard]] std::uint64_t type_of(const Block& symbol) const {
    return symbol.get(st_info) % 16;
  }
  void set_binding(Block& symbol, std::uint64_t binding) const {
    symbol.set(st_info, binding * 16 + type_of(symbol));
  }
};

struct Segment {
  std::uint64_t type, flags, offset, address, physical, file_size, memory_size, alignment;
};

struct Section {
  std::uint64_t name, type, flags, address, offset, size, link, info, alignment, entry_size;
};

/// An entry of the dynamic section.
struct Tag {
  std::uint64_t name, value;

  /// DT_FILTER and DT_AUXILIARY count too, as the loader loads their libraries like any other.
  [[nodiscard]] bool is_import() const {
    return name == dt_needed || name == dt_filter || name == dt_auxiliary;
  }
};

/// A record together with its file offset.
struct PlacedRecord {
  std::uint64_t offset;
  Block block;
};

class ElfFile {
 public:
  /// Reads the ELF header, the program headers and the section headers.
  explicit ElfFile(Image file);
  /// Reads the dynamic section, which must exist, and its string table.
  void read_dynamic();

  /// Returns the last segment of that type, or null.
  [[nodiscard]] const Segment* segment(std::uint64_t type) const;
  /// Returns the PT_LOAD segment that maps this address from the file, or null.
  [[nodiscard]] const Segment* segment_at(std::uint64_t address) const;
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t address) const;
  /// Returns a dynamic tag's value. If the tag is repeated, loaders take the last, and so do we.
  [[nodiscard]] std::optional<std::uint64_t> tag(std::uint64_t name) const;
  [[nodiscard]] bool has_flag(std::uint64_t name, std::uint64_t flag) const {
    return (tag(name).value_or(0) & flag) != 0;
  }
  [[nodiscard]] Block block(std::uint64_t offset, std::uint64_t count) const {
    return image.block(offset, count, header.order);
  }
  /// Reads `count` bytes at the address that a dynamic tag holds.
  [[nodiscard]] Block table(std::uint64_t name, std::uint64_t count) const;
  /// Reads one record of the table that a dynamic tag points at.
  [[nodiscard]] PlacedRecord record(std::uint64_t name, std::uint64_t index, unsigned size) const;
  /// Returns the Verneed records: one for each library from which symbol versions are needed.
  [[nodiscard]] std::vector<PlacedRecord> version_needs() const;
  /// Returns a Verneed's Vernaux records: one for each version that is needed.
  [[nodiscard]] std::vector<PlacedRecord> versions_in(const PlacedRecord& need) const;
  /// Returns the Verdef records: one for each version that the file defines.
  [[nodiscard]] std::vector<PlacedRecord> version_definitions() const;

  const Image image;
  const Layout& layout;
  Block header;
  std::vector<Segment> segments;
  /// No loader reads the section headers, so a file may have none.
  std::vector<Section> sections;
  std::vector<Tag> tags;
  Strings strings;
};

}  // namespace nb::pack::elf
