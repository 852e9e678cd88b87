// Reads ELF as the loader does, through the program headers, so that stripped sections do not
// matter.
#include <llvm/Object/ELF.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "base/text.hpp"
#include "read/formats.hpp"

namespace nb::pack {
namespace {

namespace elf = llvm::ELF;

/// Empty for an architecture that has no platform.
std::string elf_architecture(unsigned machine, bool is_64_bit, bool little_endian) {
  struct Row {
    unsigned machine;
    bool is_64_bit;
    bool little_endian;
    const char* name;
  };
  constexpr unsigned loongarch = 258;
  const std::vector<Row> rows{
      {elf::EM_X86_64, true, true, "x64"},    {elf::EM_386, false, true, "x86"},
      {elf::EM_AARCH64, true, true, "arm64"}, {elf::EM_ARM, false, true, "arm"},
      {elf::EM_PPC64, true, true, "ppc64le"}, {elf::EM_PPC64, true, false, "ppc64"},
      {elf::EM_PPC, false, false, "ppc"},     {elf::EM_S390, true, false, "s390x"},
      {elf::EM_RISCV, true, true, "riscv64"}, {loongarch, true, true, "loongarch64"},
      {elf::EM_MIPS, false, false, "mips"},   {elf::EM_MIPS, false, true, "mipsel"},
      {elf::EM_MIPS, true, false, "mips64"},  {elf::EM_MIPS, true, true, "mips64el"}};
  for (const Row& row : rows) {
    if (row.machine == machine && row.is_64_bit == is_64_bit &&
        row.little_endian == little_endian) {
      return row.name;
    }
  }
  return "";
}

enum class Libc { unnamed, glibc, musl, bionic, other };

Libc libc_named_by(const Import& import) {
  const std::string& name = import.name;
  const auto has_version = [&](std::string_view prefix) {
    return std::any_of(import.versions.begin(), import.versions.end(),
                       [&](const std::string& version) { return version.starts_with(prefix); });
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
  return name.starts_with("libc.so.") ? Libc::other : Libc::unnamed;
}

template <typename Types>
class ElfReader {
 public:
  explicit ElfReader(llvm::StringRef bytes)
      : bytes_(bytes), file_(take(llvm::object::ELFFile<Types>::create(bytes))) {}

  Reading read() {
    const auto& header = file_.getHeader();
    if (header.e_type != elf::ET_DYN) {
      return not_a_library("a program or an object file", "link it with -shared, or use --data");
    }
    facts_.is_64_bit = Types::Is64Bits;
    facts_.executable_stack = header.e_machine == elf::EM_X86_64 || header.e_machine == elf::EM_386;
    if (!read_segments()) {
      return not_a_library("a file of debug information", "name the library that it belongs to");
    }
    read_dynamic_section();
    if ((tag(elf::DT_FLAGS_1) & elf::DF_1_PIE) != 0) {
      return not_a_library("a program", "to ship it as it is, use --data");
    }
    if ((tag(elf::DT_FLAGS) & elf::DF_STATIC_TLS) == 0) {
      facts_.static_tls_bytes = 0;
    }
    read_version_needs();
    read_version_definitions();
    read_symbols();
    return with_platform();
  }

 private:
  using Symbol = typename Types::Sym;

  /// Returns whether there is a dynamic section.
  bool read_segments() {
    const auto segments = take(file_.program_headers());
    const auto is_dynamic = [](const auto& segment) {
      return segment.p_type == elf::PT_DYNAMIC && segment.p_filesz > 0;
    };
    check(file_.sections().takeError());  // they come last, so this is where most truncation shows
    if (std::none_of(segments.begin(), segments.end(), is_dynamic)) {
      return false;
    }
    for (const auto& segment : segments) {
      if (segment.p_type == elf::PT_LOAD || segment.p_type == elf::PT_DYNAMIC) {
        range(segment.p_offset, segment.p_filesz);
      } else if (segment.p_type == elf::PT_GNU_STACK) {
        facts_.executable_stack = (segment.p_flags & elf::PF_X) != 0;
      } else if (segment.p_type == elf::PT_TLS) {
        facts_.static_tls_bytes = segment.p_memsz;
      } else if (segment.p_type == elf::PT_NOTE) {
        android_note_ =
            android_note_ || range(segment.p_offset, segment.p_filesz)
                                 .contains(llvm::StringRef("Android", sizeof "Android"));
      }
    }
    return true;
  }

  void read_dynamic_section() {
    const auto entries = take(file_.dynamicEntries());
    for (const auto& entry : entries) {
      tags_[entry.getTag()] = entry.getVal();
    }
    strings_ = range(offset_of(elf::DT_STRTAB), tag(elf::DT_STRSZ));
    for (const auto& entry : entries) {
      if (entry.getTag() == elf::DT_NEEDED) {
        binary_.imports.push_back({text(entry.getVal()), {}, false});
      }
    }
    if (tags_.contains(elf::DT_SONAME)) {
      binary_.own_name = text(tag(elf::DT_SONAME));
    }
    facts_.inheritable_run_paths =
        !tags_.contains(elf::DT_RUNPATH) && tags_.contains(elf::DT_RPATH);
    const auto paths = tags_.find(facts_.inheritable_run_paths ? elf::DT_RPATH : elf::DT_RUNPATH);
    if (paths != tags_.end() && !text(paths->second).empty()) {
      binary_.run_paths = split(text(paths->second), ':');
    }
  }

  void read_version_needs() {
    std::uint64_t offset = tags_.contains(elf::DT_VERNEED) ? offset_of(elf::DT_VERNEED) : 0;
    while (offset != 0) {
      const auto need = at<typename Types::Verneed>(offset);
      const std::string library = text(need.vn_file);
      const auto import = std::find_if(binary_.imports.begin(), binary_.imports.end(),
                                       [&](const Import& each) { return each.name == library; });
      std::uint64_t version_offset = offset + need.vn_aux;
      for (unsigned i = 0; i < need.vn_cnt; ++i) {
        const auto version = at<typename Types::Vernaux>(version_offset);
        facts_.versions[version.vna_other] = {text(version.vna_name), library};
        if (import != binary_.imports.end() && (version.vna_flags & elf::VER_FLG_WEAK) == 0) {
          import->versions.push_back(text(version.vna_name));
        }
        version_offset += version.vna_next;
      }
      offset = need.vn_next == 0 ? 0 : offset + need.vn_next;
    }
  }

  void read_version_definitions() {
    std::uint64_t offset = tags_.contains(elf::DT_VERDEF) ? offset_of(elf::DT_VERDEF) : 0;
    while (offset != 0) {
      const auto version = at<typename Types::Verdef>(offset);
      if (version.vd_ndx > elf::VER_NDX_GLOBAL) {
        facts_.versions[version.vd_ndx].name =
            text(at<typename Types::Verdaux>(offset + version.vd_aux).vda_name);
      }
      offset = version.vd_next == 0 ? 0 : offset + version.vd_next;
    }
  }

  /// For each symbol, what the relocations make of it.
  [[nodiscard]] std::vector<Use> read_uses(std::uint64_t count) const {
    std::vector<Use> uses(count);
    const auto read = [&](std::int64_t table, std::int64_t size, bool with_addend, Use use) {
      const std::uint64_t step =
          with_addend ? sizeof(typename Types::Rela) : sizeof(typename Types::Rel);
      const std::uint64_t start = tag(size) == 0 ? 0 : offset_of(table);
      for (std::uint64_t done = 0; done < tag(size); done += step) {
        const std::uint32_t index =
            at<typename Types::Rel>(start + done).getSymbol(file_.isMips64EL());
        if (index < count) {
          uses[index] = std::max(uses[index], use);
        }
      }
    };
    const bool binds_now =
        (tag(elf::DT_FLAGS) & elf::DF_BIND_NOW) != 0 || (tag(elf::DT_FLAGS_1) & elf::DF_1_NOW) != 0;
    read(elf::DT_RELA, elf::DT_RELASZ, true, Use::at_load);
    read(elf::DT_REL, elf::DT_RELSZ, false, Use::at_load);
    read(elf::DT_JMPREL, elf::DT_PLTRELSZ, tag(elf::DT_PLTREL) == elf::DT_RELA,
         binds_now ? Use::at_load : Use::at_first_call);
    return uses;
  }

  void read_symbols() {
    const std::uint64_t count = take(file_.getDynSymtabSize());
    const std::uint64_t table = offset_of(elf::DT_SYMTAB);
    const std::uint64_t versions = tags_.contains(elf::DT_VERSYM) ? offset_of(elf::DT_VERSYM) : 0;
    range(table, std::min<std::uint64_t>(count, bytes_.size()) * sizeof(Symbol));
    const std::vector<Use> uses = read_uses(count);
    for (std::uint64_t index = 1; index < count; ++index) {
      const std::uint64_t offset = table + index * sizeof(Symbol);
      const unsigned version =
          versions == 0 ? 0U : unsigned{at<typename Types::Half>(versions + 2 * index)};
      add_symbol(at<Symbol>(offset), offset, version, uses[index]);
    }
    facts_.defined.shrink_to_fit();
  }

  void add_symbol(const Symbol& entry, std::uint64_t offset, unsigned version, Use use) {
    ElfSymbol symbol{text(entry.st_name), static_cast<std::uint16_t>(version & elf::VERSYM_VERSION),
                     (version & elf::VERSYM_HIDDEN) != 0, entry.getBinding() == elf::STB_WEAK, use};
    if (entry.getBinding() == elf::STB_LOCAL || symbol.name.empty() ||
        symbol.name == facts_.version_of(symbol).name) {
      return;
    }
    if (entry.isUndefined()) {
      facts_.calls_dlopen = facts_.calls_dlopen || symbol.name == "dlopen";
      facts_.undefined.push_back(std::move(symbol));
      return;
    }
    binary_.jni = binary_.jni || is_jni_symbol(symbol.name);
    if (entry.getBinding() == elf::STB_GNU_UNIQUE) {
      facts_.unique.push_back(
          {symbol.name, offset, symbol.version > elf::VER_NDX_GLOBAL, initial_value(entry)});
    }
    facts_.defined.push_back(std::move(symbol));
  }

  [[nodiscard]] std::string initial_value(const Symbol& symbol) const {
    const bool per_thread = symbol.getType() == elf::STT_TLS;
    for (const auto& segment : take(file_.program_headers())) {
      const std::uint64_t inside =
          symbol.st_value - (per_thread ? 0 : std::uint64_t{segment.p_vaddr});
      if (segment.p_type == (per_thread ? elf::PT_TLS : elf::PT_LOAD) &&
          inside < segment.p_filesz) {
        return range(segment.p_offset, segment.p_filesz)
            .substr(inside, symbol.st_size)
            .rtrim('\0')
            .str();
      }
    }
    return "";
  }

  Reading with_platform() {
    const auto& header = file_.getHeader();
    Libc libc = android_note_ ? Libc::bionic : Libc::unnamed;
    for (const Import& import : binary_.imports) {
      libc = std::max(libc, libc_named_by(import));
    }
    const unsigned abi = header.e_ident[elf::EI_OSABI];
    if (libc == Libc::bionic) {
      return foreign_library("Android");
    }
    if (libc == Libc::other || (abi != elf::ELFOSABI_NONE && abi != elf::ELFOSABI_GNU)) {
      return foreign_library("a Unix other than Linux");
    }
    const std::string architecture =
        elf_architecture(header.e_machine, Types::Is64Bits, file_.isLE());
    if (architecture.empty()) {
      return foreign_library("ELF machine " + std::to_string(header.e_machine));
    }
    facts_.names_its_libc = libc != Libc::unnamed;
    binary_.platform = (libc == Libc::musl ? "linux-musl-" : "linux-") + architecture;
    binary_.size = bytes_.size();
    binary_.elf = std::move(facts_);
    Reading reading;
    reading.binaries.push_back(std::move(binary_));
    return reading;
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): also called only for its check
  llvm::StringRef range(std::uint64_t offset, std::uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) {
      throw Malformed("its headers point past its end");
    }
    return bytes_.substr(offset, size);
  }

  template <typename Record>
  [[nodiscard]] Record at(std::uint64_t offset) const {
    Record record{};
    std::memcpy(static_cast<void*>(&record), range(offset, sizeof record).data(), sizeof record);
    return record;
  }

  [[nodiscard]] std::uint64_t tag(std::int64_t name) const {
    const auto found = tags_.find(name);
    return found == tags_.end() ? 0 : found->second;
  }

  [[nodiscard]] std::uint64_t offset_of(std::int64_t address_tag) const {
    return take(file_.toMappedAddr(tag(address_tag))) - file_.base();
  }

  [[nodiscard]] std::string text(std::uint64_t index) const {
    if (index >= strings_.size()) {
      throw Malformed("a name lies outside its string table");
    }
    return strings_.substr(index).split('\0').first.str();
  }

  llvm::StringRef bytes_;
  llvm::object::ELFFile<Types> file_;
  std::map<std::int64_t, std::uint64_t> tags_;
  llvm::StringRef strings_;
  bool android_note_ = false;
  Binary binary_;
  ElfFacts facts_;
};

}  // namespace

Reading read_elf(llvm::MemoryBufferRef bytes) {
  using namespace llvm::object;
  const llvm::StringRef image = bytes.getBuffer();
  const auto [file_class, byte_order] = getElfArchType(image);
  const bool little_endian = byte_order == elf::ELFDATA2LSB;
  if (file_class == elf::ELFCLASS64) {
    return little_endian ? ElfReader<ELF64LE>(image).read() : ElfReader<ELF64BE>(image).read();
  }
  return little_endian ? ElfReader<ELF32LE>(image).read() : ElfReader<ELF32BE>(image).read();
}

}  // namespace nb::pack
