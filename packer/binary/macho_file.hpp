// The header and the load commands of a thin Mach-O file, shared by the Mach-O reader and editor.
// Constants and fields have the names of <mach-o/loader.h>.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "binary/image.hpp"

namespace nb::pack::macho {

// clang-format off
enum : std::uint32_t {
  cpu_x86_64 = 0x1000007, cpu_arm64 = 0x100000c,
  mh_execute = 2, mh_dylib = 6, mh_bundle = 8, mh_dsym = 10,
  mh_twolevel = 0x80, mh_weak_defines = 0x8000,
  lc_symtab = 2, lc_load_dylib = 0xc, lc_id_dylib = 0xd, lc_segment_64 = 0x19,
  lc_code_signature = 0x1d, lc_lazy_load_dylib = 0x20, lc_version_min_macosx = 0x24,
  lc_version_min_iphoneos = 0x25, lc_source_version = 0x2a, lc_version_min_tvos = 0x2f,
  lc_version_min_watchos = 0x30, lc_build_version = 0x32, lc_lazy_load_dylib_info = 0x3a,
  lc_load_weak_dylib = 0x80000018,
  lc_rpath = 0x8000001c, lc_reexport_dylib = 0x8000001f, lc_load_upward_dylib = 0x80000023,
};
// clang-format on

inline constexpr Field cputype{4, 4}, cpusubtype{8, 4}, filetype{12, 4}, ncmds{16, 4},
    sizeofcmds{20, 4}, flags{24, 4};
inline constexpr Field cmd{0, 4}, cmdsize{4, 4}, name_offset{8, 4}, dataoff{8, 4}, datasize{12, 4};
inline constexpr Field vmaddr{24, 8}, vmsize{32, 8}, fileoff{40, 8}, filesize{48, 8}, nsects{64, 4};
inline constexpr Field lazy_name_offset{0, 4};

/// These constants describe a code signature, whose numbers are big-endian.
inline constexpr std::uint64_t signature_magic = 0xfade0cc0;
inline constexpr std::uint64_t directory_magic = 0xfade0c02;
inline constexpr Field directory_flags{12, 4};
inline constexpr std::uint64_t ad_hoc_flag = 2;

bool is_import(const Block& command);
/// Returns the install name or the run path that a load command holds.
std::string name_in(const Block& command, Field name = name_offset);

class MachoFile {
 public:
  explicit MachoFile(Image file);

  [[nodiscard]] const Block* command(std::uint64_t kind) const;
  /// Returns the LC_SEGMENT_64 command of that name, or null.
  Block* segment(const std::string& name);
  /// Returns the part of __LINKEDIT that a command points at. For LC_LAZY_LOAD_DYLIB_INFO, an
  /// import that dyld loads at its first use, this is a record whose name is at `lazy_name_offset`.
  [[nodiscard]] Block data_of(const Block& command, Order order = Order::little) const {
    return image.block(command.get(dataoff), command.get(datasize), order);
  }
  /// Returns the code directory: the part of the signature that holds the hash of each page.
  [[nodiscard]] std::optional<Block> code_directory() const;

  const Image image;
  Block header;
  std::vector<Block> commands;
};

}  // namespace nb::pack::macho
