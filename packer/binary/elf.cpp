// Reads a Binary from an ELF file. Like the loader, it goes through the program headers, so a file
// without section headers works too.
#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "binary/formats.hpp"

namespace nb::pack::elf {
namespace {

/// Returns the CPU part of the platform name, or "" for an unsupported CPU.
std::string architecture(const ElfFile& file) {
  struct Row {
    unsigned machine;
    unsigned word;
    Order order;
    const char* name;
  };
  using enum Order;
  const std::vector<Row> rows{
      {em_x86_64, 8, little, "x64"},    {em_386, 4, little, "x86"},
      {em_aarch64, 8, little, "arm64"}, {em_arm, 4, little, "arm"},
      {em_ppc64, 8, little, "ppc64le"}, {em_ppc64, 8, big, "ppc64"},
      {em_ppc, 4, big, "ppc"},          {em_s390, 8, big, "s390x"},
      {em_riscv, 8, little, "riscv64"}, {em_loongarch, 8, little, "loongarch64"},
      {em_mips, 4, big, "mips"},        {em_mips, 4, little, "mipsel"},
      {em_mips, 8, big, "mips64"},      {em_mips, 8, little, "mips64el"}};
  for (const Row& row : rows) {
    if (row.machine == file.header.get(e_machine) && row.word == file.layout.word &&
        row.order == file.header.order) {
      return row.name;
    }
  }
  return "";
}

/// Returns the first 4096 bytes of each PT_NOTE segment.
std::vector<std::string> notes_of(const ElfFile& file) {
  std::vector<std::string> notes;
  for (const Segment& segment : file.segments) {
    if (segment.type == pt_note) {
      notes.push_back(file.image.up_to(segment.offset, std::min(segment.file_size, smallest_page)));
    }
  }
  return notes;
}

/// The C library that a file is for. When the evidence conflicts, the highest value wins.
enum class Libc { unnamed, likely_other, glibc, musl, bionic, other };

Libc libc_named_by(const Import& import) {
  const std::string& name = import.name;
  const auto has_version = [&](std::string_view prefix) {
    return std::ranges::any_of(
        import.versions, [&](const std::string& version) { return version.starts_with(prefix); });
  };
  if (name == "libandroid.so" || name == "libc++_shared.so" ||
      (name == "libc.so" && has_version("LIBC"))) {
    return Libc::bionic;
  }
  if (name == "libc.so.6" || name == "libm.so.6" || name.starts_with("ld-linux") ||
      has_version("GLIBC_2")) {
    return Libc::glibc;
  }
  if (name == "libc.so" || name.starts_with("libc.musl-") || name.starts_with("ld-musl-")) {
    return Libc::musl;
  }
  if (name.starts_with("libc.so.")) {
    return Libc::other;
  }
  // GNU ld does not set the OS ABI of a library for Solaris or a BSD, and such a library need not
  // import libc. So we recognise it by its other imports.
  return name.starts_with("libm.so.") || name == "libsocket.so.1" || name == "libCrun.so.1" ||
                 name == "libthr.so.3" || has_version("SUNW_")
             ? Libc::likely_other
             : Libc::unnamed;
}

Libc libc_of(const ElfFile& file, const Binary& binary) {
  const std::string notes = joined(notes_of(file));
  const auto has_note = [&](const std::string& owner) { return contains(notes, owner + '\0'); };
  if (std::ranges::any_of(split("FreeBSD NetBSD OpenBSD DragonFly", ' '), has_note)) {
    return Libc::other;
  }
  Libc libc = has_note("Android") ? Libc::bionic : Libc::unnamed;
  for (const Import& import : binary.imports) {
    libc = std::max(libc, libc_named_by(import));
  }
  constexpr std::uint64_t gnu_abi = 3;
  const std::uint64_t abi = file.header.get(ei_osabi);
  const bool has_other_abi = abi != 0 && abi != gnu_abi && libc != Libc::bionic;
  return has_other_abi || libc == Libc::likely_other ? Libc::other : libc;
}

/// Detects a separate debug file. objcopy makes such a file's dynamic segment empty, while eu-strip
/// only changes the dynamic section's type to SHT_NOBITS.
bool is_debug_information(const ElfFile& file) {
  const Segment* dynamic = file.segment(pt_dynamic);
  if (dynamic == nullptr || dynamic->file_size == 0) {
    return true;
  }
  const auto is_emptied = [&](const Section& section) {
    return section.type == sht_nobits && section.address == dynamic->address;
  };
  return std::ranges::count(file.sections, std::uint64_t{sht_dynamic}, &Section::type) == 0 &&
         std::ranges::any_of(file.sections, is_emptied);
}

/// Checks for faults that do not stop us from parsing a library, but stop the loader.
std::optional<ParsedFile> why_unloadable(const ElfFile& file, bool for_musl) {
  if (file.header.get(ei_version) != 1 || file.header.get(e_version) != 1) {
    return unloadable("its ELF version is not 1");
  }
  for (const Segment& segment : file.segments) {
    if (segment.type == pt_load && (segment.address - segment.offset) % smallest_page != 0) {
      return unloadable("a segment's address and offset are not aligned with each other",
                        "link it again; strip after an old patchelf does this");
    }
  }
  // On big-endian POWER, DT_INIT points at a function descriptor, which lies among the data.
  if (const auto start = file.tag(dt_init); start && architecture(file) != "ppc64") {
    const Segment* segment = file.segment_at(*start);
    if (segment == nullptr || (segment->flags & pf_x) == 0) {
      return unloadable("its DT_INIT points outside its code",
                        "link it again; an old patchelf does this");
    }
  }
  if (!for_musl && file.has_flag(dt_flags_1, df_1_noopen)) {
    return unloadable("it forbids dlopen", "link it without -z nodlopen");
  }
  return std::nullopt;
}

/// Reads the x86-64 level from GNU_PROPERTY_X86_ISA_1_NEEDED, which has one bit for each level.
unsigned isa_level_in(const Block& notes, unsigned word) {
  constexpr std::uint64_t nt_gnu_property = 5;
  constexpr std::uint64_t isa_needed = 0xc0008002;
  // Linkers put all the properties in the segment's first note, after its 16-byte header.
  if (notes.size() < 16 || notes.get({8, 4}) != nt_gnu_property ||
      notes.bytes.compare(12, 3, "GNU") != 0) {
    return 0;
  }
  const std::uint64_t end = std::min(notes.size(), 16 + notes.get({4, 4}));
  for (std::uint64_t at = 16; at + 12 <= end; at += 8 + round_up(notes.get({at + 4, 4}), word)) {
    if (notes.get({at, 4}) == isa_needed) {
      return static_cast<unsigned>(std::bit_width(notes.get({at + 8, 4}) % 16));
    }
  }
  return 0;
}

/// Reads what the file needs of the CPU, the kernel and the process that load it.
void read_machine_needs(const ElfFile& file, ElfFacts& facts) {
  const std::uint64_t machine = file.header.get(e_machine);
  const bool is_x86 = machine == em_x86_64 || machine == em_386;
  if (is_x86) {
    for (const std::string& notes : notes_of(file)) {
      facts.isa_level = std::max(facts.isa_level, isa_level_in({notes}, file.layout.word));
    }
  } else if (machine == em_arm) {
    facts.arm = arm_build_of(file);
  }
  for (const Segment& segment : file.segments) {
    if (segment.type == pt_load && (facts.alignment == 0 || segment.alignment < facts.alignment)) {
      facts.alignment = std::max(segment.alignment, smallest_page);
    }
  }
  const Segment* stack = file.segment(pt_gnu_stack);
  // On x86, glibc takes a missing PT_GNU_STACK header as a request for an executable stack.
  facts.executable_stack = stack == nullptr ? is_x86 : (stack->flags & pf_x) != 0;
  if (const Segment* tls = file.segment(pt_tls);
      tls != nullptr && file.has_flag(dt_flags, df_static_tls)) {
    facts.static_tls_bytes = tls->memory_size;
  }
}

void read_names(ElfFile& file, Binary& binary) {
  for (const Tag& tag : file.tags) {
    if (tag.is_import()) {
      binary.imports.push_back({file.strings.at(tag.value), {}, tag.name == dt_auxiliary});
    }
  }
  if (const auto name = file.tag(dt_soname)) {
    binary.own_name = file.strings.at(*name);
  }
  binary.elf->inheritable_run_paths = !file.tag(dt_runpath) && file.tag(dt_rpath);
  if (const auto paths = file.tag(binary.elf->inheritable_run_paths ? dt_rpath : dt_runpath)) {
    const std::string list = file.strings.at(*paths);
    binary.run_paths = list.empty() ? std::vector<std::string>() : split(list, ':');
  }
}

/// The caller must have called read_dynamic(), unless the file has no dynamic segment.
ParsedFile read_binary(ElfFile& file, bool as_program) {
  Binary binary;
  binary.size = file.image.size();
  binary.elf.emplace();
  if (file.segment(pt_dynamic) != nullptr) {
    read_machine_needs(file, *binary.elf);
    read_names(file, binary);
    read_symbols(file, binary);
  }
  const Libc libc = libc_of(file, binary);
  if (libc >= Libc::bionic) {
    return foreign_library(libc == Libc::bionic ? "Android" : "a Unix other than Linux");
  }
  if (architecture(file).empty()) {
    return foreign_library("ELF machine " + std::to_string(file.header.get(e_machine)));
  }
  binary.elf->libc_is_known = libc != Libc::unnamed;
  binary.platform = (libc == Libc::musl ? "linux-musl-" : "linux-") + architecture(file);
  const auto refusal = as_program ? std::nullopt : why_unloadable(file, libc == Libc::musl);
  return refusal ? *refusal : usable(std::move(binary));
}

ParsedFile read_program(ElfFile& file) {
  if (file.segment(pt_dynamic) != nullptr) {
    if (is_debug_information(file)) {
      return not_a_program();
    }
    file.read_dynamic();
  }
  const std::uint64_t type = file.header.get(e_type);
  const bool is_pie =
      type == et_dyn && (file.segment(pt_interp) != nullptr || file.has_flag(dt_flags_1, df_1_pie));
  return type == et_exec || is_pie ? read_binary(file, true) : not_a_program();
}

}  // namespace

ParsedFile read(const Image& image, bool as_program) {
  ElfFile file(image);
  if (as_program) {
    return read_program(file);
  }
  if (file.header.get(e_type) != et_dyn) {
    return not_a_library("a program or an object file",
                         "link it with -shared, or use --program or --data");
  }
  if (is_debug_information(file)) {
    return debug_information();
  }
  file.read_dynamic();
  return file.has_flag(dt_flags_1, df_1_pie)
             ? not_a_library("a program", "to ship it, use --program or --data")
             : read_binary(file, false);
}

}  // namespace nb::pack::elf
