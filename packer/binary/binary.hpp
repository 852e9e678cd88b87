// What the packer needs to know about a library or a program, whether it is ELF, PE or Mach-O, and
// the functions that read those facts from a file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/image.hpp"

namespace nb::pack {

/// A dependency on another library, such as a DT_NEEDED entry.
struct Import {
  std::string name;
  std::vector<std::string> versions;  ///< The ELF symbol versions that are needed from it.
  /// The importer loads without it: the import is delayed, weak, auxiliary or a forwarder's target.
  bool optional = false;
};

/// When the loader looks a symbol up. This applies to a library's own definitions too, because the
/// loader looks those up unless they cannot be interposed.
enum class Use : std::uint8_t { none, at_first_call, at_load };

struct ElfSymbol {
  std::string name;
  std::uint16_t version = 0;  ///< A key of ElfFacts::versions.
  bool non_default = false;   ///< Defined as name@V, and not as the default name@@V.
  bool weak = false;
  Use use = Use::none;
  bool function = false;
  std::uint32_t index = 0;  ///< Its place in the dynamic symbol table.
};

struct SymbolVersion {
  std::string name;
  std::string library;  ///< The import that must define it. Empty if this library defines it.
};

/// An STB_GNU_UNIQUE symbol: a C++ inline or template static, of which a process has only one.
struct UniqueSymbol {
  std::string name;
  std::uint32_t index = 0;  ///< Its place in the dynamic symbol table.
  bool versioned = false;
  /// The bytes of its static initial value, without trailing zeros.
  std::string initial;
};

/// All 32-bit ARM builds belong to the platform linux-arm, but differ in these two respects.
struct ArmBuild {
  bool hard_float = false;
  std::uint64_t architecture = 0;  ///< Tag_CPU_arch: higher is newer. 0 if the file has none.
};

struct ElfFacts {
  /// False if the file imports no C library, and so could be for either glibc or musl.
  bool libc_is_known = false;
  /// True if the run paths are in DT_RPATH, which dependencies inherit, rather than in DT_RUNPATH.
  bool inheritable_run_paths = false;
  bool executable_stack = false;
  std::uint64_t static_tls_bytes = 0;  ///< Its TLS size if it has DF_STATIC_TLS, or else 0.
  std::optional<ArmBuild> arm;
  /// The x86-64 level that the file's notes require, from 1 to 4. It is 0 if they name none.
  unsigned isa_level = 0;
  /// The largest page size to which all the segments are aligned.
  std::uint64_t alignment = 0;
  std::vector<ElfSymbol> defined;
  std::vector<ElfSymbol> undefined;
  std::vector<UniqueSymbol> unique;
  std::map<std::uint16_t, SymbolVersion> versions;

  /// Returns an empty version for an unversioned symbol.
  [[nodiscard]] const SymbolVersion& version_of(const ElfSymbol& symbol) const {
    static const SymbolVersion none;
    const auto found = versions.find(symbol.version);
    return found == versions.end() ? none : found->second;
  }
};

/// The symbols by which Mach-O files can depend on each other without an import.
struct MachoSymbols {
  std::vector<std::string> exported;
  /// The undefined symbols that dyld looks for in every loaded library (-undefined dynamic_lookup
  /// or -flat_namespace). A symbol maps to true if it may be missing.
  std::map<std::string, bool> flat_lookups;
};

/// `real` is a code signature that names its signer, which an ad hoc signature does not.
enum class Signature { none, ad_hoc, real };

struct Binary {
  std::string platform;
  /// The byte range in the file: all of it, or one slice of a universal Mach-O file.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::string own_name;  ///< Its SONAME or install name.
  std::vector<Import> imports;
  std::vector<std::string> run_paths;
  bool is_program = false;
  bool jni = false;           ///< It exports JNI_OnLoad or a Java_ function.
  bool calls_dlopen = false;  ///< It imports dlopen or LoadLibrary.
  Signature signature = Signature::none;
  std::string min_os;                 ///< The macOS version that it was built for.
  bool has_weak_definitions = false;  ///< Only set for Mach-O.
  std::optional<ElfFacts> elf;
  MachoSymbols macho;

  /// Returns whether a process on the platform `target` can load it.
  [[nodiscard]] bool fits(std::string_view target) const;
};

/// The result of parsing a file. A universal file has several binaries. If there are none, either
/// `foreign` or `problem` says why.
struct ParsedFile {
  std::vector<Binary> binaries;
  std::string foreign;  ///< The unsupported system that it is for, such as "Android".
  std::string problem;  ///< Such as "is a Git LFS pointer, not a library".
  std::string fix;
  /// The file is not a library but often has a library's name, as a linker script does.
  bool is_skippable = false;
};

/// This many bytes from the start of a file are enough to tell what kind of file it is.
inline constexpr std::size_t sniff_size = 4096;

/// Returns whether a file's first bytes are the magic number of ELF, PE or Mach-O.
bool starts_like_a_binary(std::string_view start);

/// Parses a shared library, and refuses a program. With `as_program`, it is the other way round.
/// Only the content counts, never the name.
ParsedFile read_image(const Image& image, bool as_program = false);
ParsedFile read_file(const Path& path, bool as_program = false);

}  // namespace nb::pack
