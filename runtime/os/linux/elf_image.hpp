// Reads an ELF library's dynamic section, symbols and relocations, as the loader does. It handles
// only libraries of this process's own architecture, so the packer has a separate reader.
#pragma once

#include <link.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "os/library.hpp"
#include "os/linux/symbol_filter.hpp"

namespace nb::os {

/// glibc binds an import to any loaded library with that SONAME, checks symbol versions, and
/// searches a DT_RPATH before LD_LIBRARY_PATH. musl does none of these.
#if defined(__GLIBC__)
inline constexpr bool loader_is_glibc = true;
#else
inline constexpr bool loader_is_glibc = false;
#endif

struct ElfSymbol {
  std::string_view name;
  std::string_view version;
  bool defined = false;
  bool weak = false;
  /// STB_GNU_UNIQUE: the whole process uses one definition, whatever the scope.
  bool unique = false;
  bool function = false;
  bool thread_local_data = false;
  bool superseded = false;  ///< A definition whose version is not the default one.
  bool lazy = false;        ///< A reference that is bound only at its first call.

  /// Whether it is a C++ inline function, a template instance or the like. Many libraries may
  /// define such a symbol, and the loader is meant to pick any one.
  [[nodiscard]] bool is_mergeable() const { return (weak || unique) && name.starts_with("_Z"); }
};

struct AddressRange {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] bool holds(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - start < end - start;
  }
};

/// A view of a library's file or of a loaded library. A loaded library must stay loaded while its
/// view is in use. The string_views that a view returns are valid for as long as the view is.
/// Anything that is missing or out of bounds is empty.
class ElfImage {
 public:
  ElfImage() = default;
  /// Returns nothing if the file is unreadable, or is not a library that this process could load.
  static std::optional<ElfImage> of_file(const std::string& path);
  static ElfImage of(const Library& library);
  /// Calls `visit` for the loaded libraries, in load order. A process can have hundreds, so it
  /// reads only those whose paths `is_wanted` accepts, and stops after `most` of them. Both
  /// functions run under the loader's lock, and must not call the loader.
  static void for_each_loaded(const std::function<void(const ElfImage&)>& visit,
                              const std::function<bool(std::string_view path)>& is_wanted = {},
                              std::size_t most = SIZE_MAX);
  /// Like for_each_loaded(), for the libraries whose paths are in a set, or are the keys of a map.
  template <typename Paths>
  static void for_each_loaded_in(const Paths& paths,
                                 const std::function<void(const ElfImage&)>& visit) {
    for_each_loaded(
        visit, [&](std::string_view path) { return paths.contains(path); }, paths.size());
  }

  /// Empty for the program itself.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::span<const ElfW(Phdr)> segments() const { return segments_; }
  /// Returns the bytes from `address`, which excludes the load address, to the end of the segment
  /// that contains it. The segment's zero-filled part is left out.
  [[nodiscard]] std::span<const std::byte> bytes_at(ElfW(Addr) address) const;
  /// The addresses that a loaded library occupies in this process.
  [[nodiscard]] AddressRange addresses() const;
  /// Frees the memory that the file's mapped pages use. The kernel reads them again on demand.
  void release_pages() const;

  [[nodiscard]] std::string_view soname() const;
  [[nodiscard]] std::vector<std::string_view> imports() const;
  /// Its DT_RUNPATH if it has one, and else its DT_RPATH.
  [[nodiscard]] std::string_view run_path() const;
  /// Unlike a DT_RPATH, a DT_RUNPATH is searched after LD_LIBRARY_PATH and is not inherited. It
  /// also turns off the DT_RPATH that the library would inherit.
  [[nodiscard]] bool has_runpath() const { return tag(DT_RUNPATH).has_value(); }
  [[nodiscard]] bool wants_executable_stack() const;
  [[nodiscard]] bool wants_static_tls() const;
  /// The symbol versions that it defines, and those that it needs from one import. Both are empty
  /// on musl, which does not check versions.
  [[nodiscard]] std::vector<std::string> versions() const;
  [[nodiscard]] std::vector<std::string> versions_needed(std::string_view import) const;

  /// The symbol_hash() of each symbol that it defines, and of its imports if it lacks DT_GNU_HASH.
  [[nodiscard]] std::vector<std::uint32_t> hashes() const;
  /// The symbol_hash() of each weak symbol that it imports.
  [[nodiscard]] std::vector<std::uint32_t> weak_import_hashes() const;
  [[nodiscard]] std::vector<ElfSymbol> definitions() const;
  /// Its definitions that are in the filter, and perhaps a few more.
  [[nodiscard]] std::vector<ElfSymbol> definitions(const SymbolFilter& wanted) const;
  /// A few of its definitions, without the cost of reading them all.
  [[nodiscard]] std::vector<ElfSymbol> some_definitions() const;
  /// The first symbol in its DT_GNU_HASH table. Empty if there is none, or dlsym would not find it.
  [[nodiscard]] std::string_view one_definition() const;
  /// The symbols that the loader looks up for it. That includes its own definitions that another
  /// library can override.
  [[nodiscard]] std::vector<ElfSymbol> references() const;
  [[nodiscard]] bool imports_function(std::string_view function) const {
    return !import_indices(function).empty();
  }
  /// Redirects a loaded library's calls of an imported function to `target`, by overwriting its GOT
  /// entries. Returns whether the library calls that function.
  bool redirect_import(std::string_view function, const void* target) const;

 private:
  struct Version {
    std::size_t index;
    std::string_view name;
    /// The library that it is needed from. Empty for a version that this one defines.
    std::string_view import;
    bool weak;
  };

  void find_dynamic_section();
  [[nodiscard]] std::optional<ElfW(Addr)> tag(std::int64_t name) const;
  /// The virtual address in a dynamic tag, without the load address.
  [[nodiscard]] ElfW(Addr) address_in(std::int64_t name) const;
  template <typename Record>
  [[nodiscard]] std::span<const Record> records_at(ElfW(Addr) address) const;
  [[nodiscard]] std::string_view text(std::size_t offset) const;
  [[nodiscard]] std::vector<Version> all_versions() const;
  /// The index of the first symbol that has a hash, and the hashes from there on.
  [[nodiscard]] std::pair<std::size_t, std::vector<std::uint32_t>> hashed_symbols() const;
  /// The first symbol of each bucket of its DT_GNU_HASH table. Empty if it has no such table.
  [[nodiscard]] std::span<const std::uint32_t> hash_buckets() const;
  /// Calls `visit(address, symbol_index, is_call)` for each relocation that may name a symbol.
  /// `is_call` marks the PLT's relocations, which can be bound lazily and come last.
  template <typename Visit>
  void for_each_relocation(Visit visit) const;
  [[nodiscard]] std::vector<std::size_t> undefined_indices() const;
  /// The indices of the undefined symbols of that name. There is one for each imported version.
  [[nodiscard]] std::vector<std::size_t> import_indices(std::string_view function) const;
  void write_pointer(ElfW(Addr) address, const void* value) const;
  [[nodiscard]] std::vector<ElfSymbol> symbols(const std::vector<std::size_t>& indices) const;
  [[nodiscard]] std::vector<ElfSymbol> defined_among(const std::vector<std::size_t>& indices) const;

  std::string path_;
  std::shared_ptr<const std::byte> file_;  ///< Null for a loaded library.
  std::size_t file_size_ = 0;
  ElfW(Addr) base_ = 0;
  std::span<const ElfW(Phdr)> segments_;
  std::span<const ElfW(Dyn)> dynamic_;
  std::span<const char> strings_;
};

/// The ELF header of the module that contains this code. It shows what this process can load.
const ElfW(Ehdr) & own_elf_header();

const link_map& link_map_of(void* handle);

/// Replaces a leading $ORIGIN or ${ORIGIN} with the folder of the library at `library_path`.
std::string expand_origin(std::string text, std::string_view library_path);

}  // namespace nb::os
