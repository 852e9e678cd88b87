// Reads a Binary from each slice of a Mach-O file.
#include "binary/formats.hpp"
#include "binary/macho_file.hpp"

namespace nb::pack::macho {
namespace {

/// Names a slice's CPU. Only "x64" and "arm64" are supported; the other names are for messages.
std::string architecture(const MachoFile& file) {
  // The high byte holds capability flags. Subtype 3 is X86_64_ALL, and subtype 2 is ARM64E.
  const std::uint64_t subtype = file.header.get(cpusubtype) & 0xffffffU;
  switch (file.header.get(cputype)) {
    case cpu_x86_64:
      return subtype == 3 ? "x64" : "x86_64h";
    case cpu_arm64:
      return subtype == 2 ? "arm64e" : "arm64";
    case 7:
      return "i386";
    default:
      return "CPU type " + std::to_string(file.header.get(cputype));
  }
}

std::string version_text(std::uint64_t version) {
  const std::string patch = version % 256 == 0 ? "" : '.' + std::to_string(version % 256);
  return std::to_string(version >> 16U) + '.' + std::to_string((version >> 8U) % 256) + patch;
}

/// Sets `min_os`. Returns "" for a macOS binary, and otherwise the name of its system. A file that
/// names no system, or both macOS and Mac Catalyst, counts as macOS.
std::string read_system(const MachoFile& file, Binary& binary) {
  constexpr std::uint64_t macos = 1;
  constexpr std::uint64_t catalyst = 6;
  std::string system;
  for (const Block& command : file.commands) {
    const std::uint64_t kind = command.get(cmd);
    const std::uint64_t platform = kind == lc_build_version ? command.get({8, 4}) : 0;
    if (platform == macos || kind == lc_version_min_macosx) {
      binary.min_os = version_text(command.get({platform == macos ? 12U : 8U, 4}));
      return "";
    }
    if (kind == lc_build_version || kind == lc_version_min_iphoneos ||
        kind == lc_version_min_tvos || kind == lc_version_min_watchos) {
      system = platform == catalyst ? "Mac Catalyst" : "iOS or its relatives";
    }
  }
  return system;
}

void read_names(const MachoFile& file, Binary& binary) {
  for (const Block& command : file.commands) {
    const std::uint64_t kind = command.get(cmd);
    if (is_import(command)) {
      binary.imports.push_back(
          {name_in(command), {}, kind == lc_load_weak_dylib || kind == lc_lazy_load_dylib});
    } else if (kind == lc_lazy_load_dylib_info) {
      binary.imports.push_back({name_in(file.data_of(command), lazy_name_offset), {}, true});
    } else if (kind == lc_id_dylib) {
      binary.own_name = name_in(command);
    } else if (kind == lc_rpath) {
      binary.run_paths.push_back(name_in(command));
    }
  }
}

void read_symbols(const MachoFile& file, Binary& binary) {
  constexpr unsigned symbol_size = 16;
  constexpr Field n_strx{0, 4};
  constexpr Field n_type{4, 1};
  constexpr Field n_desc{6, 2};
  constexpr std::uint64_t n_ext = 0x01;
  constexpr std::uint64_t private_or_debug = 0xf0;
  constexpr std::uint64_t n_weak_ref = 0x40;
  constexpr std::uint64_t dynamic_lookup_ordinal = 0xfe;
  const Block* symtab = file.command(lc_symtab);
  if (symtab == nullptr) {
    return;
  }
  const bool is_two_level = (file.header.get(flags) & mh_twolevel) != 0;
  const Block table = file.image.block(symtab->get({8, 4}), symtab->get({12, 4}) * symbol_size);
  Strings names(file.image.block(symtab->get({16, 4}), symtab->get({20, 4})).bytes);
  for (std::uint64_t start = 0; start < table.size(); start += symbol_size) {
    const std::uint64_t type = table.get(n_type.from(start));
    if ((type & (private_or_debug | n_ext)) != n_ext) {
      continue;
    }
    std::string name = names.at(table.get(n_strx.from(start)));
    if (type != n_ext) {  // any other bit means that the symbol is defined
      binary.jni = binary.jni || (name.starts_with('_') && is_jni_symbol(name.substr(1)));
      binary.macho.exported.push_back(std::move(name));
      continue;
    }
    binary.calls_dlopen = binary.calls_dlopen || name == "_dlopen";
    // The high byte of n_desc is the number of the import that defines the symbol.
    const std::uint64_t description = table.get(n_desc.from(start));
    if (!is_two_level || description >> 8U == dynamic_lookup_ordinal) {
      binary.macho.flat_lookups.emplace(std::move(name), (description & n_weak_ref) != 0);
    }
  }
}

/// Returns why dyld would refuse a file that we can parse, or "" if it would not.
std::string why_unloadable(MachoFile& file) {
  if (file.header.size() != 32 || file.segment("__TEXT") == nullptr ||
      file.segment("__LINKEDIT") == nullptr) {
    return "it lacks a __TEXT or a __LINKEDIT segment";
  }
  if (file.header.get(filetype) == mh_dylib && file.command(lc_id_dylib) == nullptr) {
    return "it has no install name";
  }
  for (const Block& command : file.commands) {
    if (command.get(cmd) == lc_segment_64 &&
        ((command.get(vmaddr) | command.get(fileoff)) % 4096 != 0 ||
         command.get(filesize) > command.get(vmsize))) {
      return "a segment is not aligned, or is larger in the file than in memory";
    }
  }
  return "";
}

ParsedFile read_slice(const Image& image, std::uint64_t offset, bool as_program) {
  const std::string magic = image.up_to(0, 4);
  if (magic == "!<ar") {
    return not_a_library("a static archive", "name the dynamic library");
  }
  if (magic.starts_with("\xfe\xed\xfa")) {
    return foreign_library("macOS on PowerPC");
  }
  if (!magic.ends_with("\xfa\xed\xfe")) {
    throw Malformed("one of its architectures has no Mach-O header");
  }
  MachoFile file(image);
  const std::uint64_t type = file.header.get(filetype);
  if (type == mh_dsym) {
    return debug_information();
  }
  if (as_program && type != mh_execute) {
    return not_a_program();
  }
  if (!as_program && type != mh_dylib && type != mh_bundle) {
    return not_a_library("a program or an object file", "to ship it, use --program or --data");
  }
  Binary binary;
  if (const std::string system = read_system(file, binary); !system.empty()) {
    return foreign_library(system);
  }
  if (architecture(file) != "x64" && architecture(file) != "arm64") {
    return foreign_library("macOS on " + architecture(file));
  }
  if (const std::string refusal = why_unloadable(file); !refusal.empty()) {
    return unloadable(refusal);
  }
  binary.platform = "osx-" + architecture(file);
  binary.offset = offset;
  binary.size = image.size();
  binary.has_weak_definitions = (file.header.get(flags) & mh_weak_defines) != 0;
  if (const std::optional<Block> directory = file.code_directory()) {
    binary.signature =
        (directory->get(directory_flags) & ad_hoc_flag) != 0 ? Signature::ad_hoc : Signature::real;
  }
  read_names(file, binary);
  read_symbols(file, binary);
  return usable(std::move(binary));
}

}  // namespace

ParsedFile read(const Image& image, bool as_program) {
  if (!image.up_to(0, 4).starts_with("\xca\xfe\xba")) {
    return read_slice(image, 0, as_program);
  }
  // A universal file lists each slice's offset and size. With FAT_MAGIC_64, they have 8 bytes.
  const unsigned width = image.up_to(3, 1) == "\xbf" ? 8 : 4;
  const unsigned entry_size = width == 8 ? 32 : 20;
  const Block slices =
      image.block(8, entry_size * image.block(4, 4, Order::big).get({0, 4}), Order::big);
  ParsedFile supported;
  ParsedFile other = not_a_library("a universal file with nothing in it", "build it again");
  for (const Block& entry : slices.records(entry_size)) {
    const std::uint64_t offset = entry.get({8, width});
    ParsedFile slice =
        read_slice(image.part(offset, entry.get({8 + width, width})), offset, as_program);
    if (!slice.binaries.empty()) {
      supported.binaries.push_back(std::move(slice.binaries.front()));
    } else if (slice.problem.starts_with(unloadable("").problem)) {
      // One unloadable slice fails the whole file, or its platform would silently be missing.
      return slice;
    } else {
      other = std::move(slice);
    }
  }
  return supported.binaries.empty() ? other : supported;
}

}  // namespace nb::pack::macho
