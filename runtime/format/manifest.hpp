// The manifest, which describes a bundle for one platform. The packer writes these types as JSON,
// and the runtime parses them back. docs/internals/format.md describes the JSON.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/sha256.hpp"
#include "format/byte_patch.hpp"
#include "format/variables.hpp"

namespace nb {

/// The format that this release writes. It reads every earlier one too.
inline constexpr unsigned format_version = 3;
/// The name of a bundle's only variant, when the author gave none.
inline constexpr std::string_view default_variant_name = "default";

namespace limits {
inline constexpr std::size_t manifest_bytes = std::size_t{16} << 20U;
inline constexpr std::size_t manifest_depth = 32;
inline constexpr std::size_t manifest_values = 1'000'000;
inline constexpr std::size_t files = 10'000;
inline constexpr std::uint64_t file_bytes = std::uint64_t{16} << 30U;
inline constexpr std::size_t frame_bytes = std::size_t{16} << 20U;
}  // namespace limits

/// One independently compressed piece of a file: a zstd frame, or an LZ4 block.
struct Frame {
  std::size_t size = 0;
  std::size_t packed_size = 0;
  Digest sha256{};  ///< Of the decompressed bytes.
  bool lz4 = false;

  bool operator==(const Frame&) const = default;
};

/// A place in a binary where a string held the compiled-in install prefix. The packer has replaced
/// the string with zeros, and the runtime writes the real path there.
struct PathSlot {
  std::uint64_t offset = 0;
  std::size_t size = 0;
  std::string text;  ///< The string, with directory_placeholder in place of the prefix.

  bool operator==(const PathSlot&) const = default;
};

/// The places where a file must contain the path of its bundle's directory, which is not known
/// until the file is unpacked.
struct Relocations {
  std::vector<PathSlot> slots;
  /// For a text file: the offsets at which the directory is inserted, in order.
  std::vector<std::uint64_t> insertions;

  [[nodiscard]] bool empty() const { return slots.empty() && insertions.empty(); }
  bool operator==(const Relocations&) const = default;
};

/// Describes a file's bytes, and names the archive entry (the "object") that holds them.
struct Content {
  std::uint64_t size = 0;
  std::string sha256;  ///< Of the whole file. Unpacking checks the frames' hashes instead.
  std::string object;  ///< The hash of the compressed entry, from which the entry is named.
  std::vector<Frame> frames;
  /// The patches to apply after the hashes are checked. They are not in the manifest:
  /// decide_fallbacks() selects them for this host.
  std::vector<BytePatch> patches = {};
  Relocations relocations = {};

  [[nodiscard]] std::uint64_t packed_size() const;
  bool operator==(const Content&) const = default;
};

/// What the runtime needs to know about an import of a fallback library (see File::fallback).
struct Terms {
  /// The symbol versions and symbols that the host's copy must have to be used instead of ours.
  std::vector<std::string> versions;
  std::vector<std::string> symbols;
  /// The patches that make the importer ask for our copy by its private name.
  std::vector<BytePatch> patches;

  bool operator==(const Terms&) const = default;
};

/// An import that a bundled library satisfies.
struct Need {
  std::string import;    ///< The library's name, as the importer spells it.
  std::size_t file = 0;  ///< An index into the variant's files.
  Terms terms = {};

  bool operator==(const Need&) const = default;
};

/// An import that the host must satisfy.
struct SystemNeed {
  std::string name;
  std::vector<std::string> versions;  ///< Symbol versions, such as GLIBC_2.34.
  std::vector<std::string> search;    ///< The importer's own absolute run paths.
  bool optional = false;              ///< Delay-loaded or weak: the importer loads without it.
  bool builtin = false;               ///< Part of every Windows or macOS.

  bool operator==(const SystemNeed&) const = default;
};

/// What loading needs to know about an ELF library. With this in the manifest, the runtime does not
/// have to open the file before the OS loader does. See load/elf/elf_library.hpp.
struct ElfSummary {
  std::string soname;
  std::vector<std::string> imports;  ///< Its DT_NEEDED entries, in order.
  std::string rpath;                 ///< Its DT_RPATH, unless a DT_RUNPATH hides that.
  bool calls_dlopen = false;
  /// The symbol_hash() of every symbol that it defines.
  std::vector<std::uint32_t> symbol_hashes;
  /// The symbol_hash() of every weak symbol that it imports.
  std::vector<std::uint32_t> weak_import_hashes;
  /// The symbols that the loader must look up for it, except those that takes_from_system()
  /// accepts. They are recorded only for small libraries that could load without a stub.
  std::optional<std::vector<std::string>> lookups;

  bool operator==(const ElfSummary&) const = default;
};

enum class FileKind { library, plugin, data };

const char* kind_name(FileKind kind);

struct File {
  std::string name;                      ///< Its path in the bundle's directory.
  std::vector<std::string> other_names;  ///< More paths, which are made as links to it.
  FileKind kind = FileKind::library;
  Content content;
  std::string original_sha256;  ///< The input file's hash. Empty unless the packer edited it.
  bool executable = false;      ///< A data file that can be run. Libraries always can.
  bool jni = false;             ///< It exports JNI_OnLoad or a Java_ function.
  bool on_demand = false;       ///< It is unpacked only when a load or a find needs it.
  bool global = false;          ///< It is loaded with global scope.
  /// It is packed only for hosts that lack the library, or whose copy is too old.
  bool fallback = false;
  /// One of its symbols binds to one library in its group, such as its importer, but not if it
  /// is loaded alone. It cannot share an equal copy from another bundle, since that copy is bound
  /// to the other bundle. This has nothing to do with the `override` setting.
  bool overridden = false;
  /// If a fallback must run beside the host's older copy, it is renamed to `private_name`, and
  /// `patches` write that name into it.
  std::string private_name;
  std::vector<BytePatch> patches;
  /// The path of the host's copy, if that is used and this file is not unpacked. It is not in the
  /// manifest: decide_fallbacks() sets it.
  std::string host_path;
  std::string min_os;  ///< The oldest macOS version that it was built for.
  std::vector<Need> needs;
  std::vector<SystemNeed> system;
  /// For an ELF entry with many dependencies, this is an order of them that speeds up symbol lookup
  /// without changing its results. The values are indices into the variant's files.
  std::vector<std::size_t> search_order;
  /// Only some small ELF libraries have this. Without it, loading reads the file itself.
  std::optional<ElfSummary> elf;

  /// `name`, followed by `other_names`.
  [[nodiscard]] std::vector<std::string> all_names() const;
  /// Whether one of its names is in a subfolder.
  [[nodiscard]] bool is_nested() const;
  /// Whether bundled libraries import it by a private name, which no library of the host has.
  [[nodiscard]] bool has_private_name() const;
  /// Whether it is unpacked with the permission to execute.
  [[nodiscard]] bool can_run() const { return executable || kind != FileKind::data; }
  bool operator==(const File&) const = default;
};

/// What a host must have to run a variant.
struct Requirements {
  std::vector<std::string> cpu;
  std::string cuda;  ///< The oldest CUDA version that the driver must support; empty for none.
  /// Requirements that only a later release understands, by key, as JSON text. A variant that has
  /// any is never chosen.
  std::map<std::string, std::string> unknown;
  /// The largest memory page size for which its libraries are aligned, in bytes. 0 means any size.
  std::uint64_t page_size = 0;

  bool operator==(const Requirements&) const = default;
};

/// One build of a bundle's files, such as the CUDA build or the plain one. Each open chooses
/// one variant.
struct Variant {
  std::string name;
  Requirements requirements;
  std::vector<std::string> system_search;  ///< More folders to search for system libraries.
  std::vector<std::size_t> entries;        ///< The libraries that loading the bundle loads.
  std::map<std::string, std::size_t> aliases;
  /// The files in load order. A library follows its dependencies, except within a cycle.
  std::vector<File> files;
  /// If true, every library keeps only its private name in the process, even an entry.
  bool isolate = false;
  /// The libraries would fail, or bind to other symbols, if they were loaded one by one. Only
  /// manifests of format 2 record this.
  bool needs_groups = false;
  Variables environment;
  Variables properties;  ///< Java's system properties.
  /// Symlinks to folders, from the symlink's name to the folder's name. A link to a file is among
  /// that file's `other_names` instead.
  std::map<std::string, std::string> links;

  [[nodiscard]] std::uint64_t size() const;
  /// Whether a library or a plug-in has a name in a subfolder.
  [[nodiscard]] bool is_tree() const;
  /// The file names, without a folder, by which a library can be imported or opened. The list is
  /// empty for a data file, for a fallback that the host's copy replaces, and for a plug-in in a
  /// subfolder that has no entry in it.
  [[nodiscard]] std::vector<std::string> bare_names(const File& file) const;
  [[nodiscard]] std::vector<std::size_t> files_with_bare_name(std::string_view bare_name) const;
  /// The library or plug-in that has exactly this name, or else the only one with this bare name.
  [[nodiscard]] std::optional<std::size_t> library_named(std::string_view file_name) const;
  /// A hash of the files' names and kinds, and of the entries. It is the only check for damage in a
  /// manifest of release 0.1.0, which has no seal (see with_seal()).
  [[nodiscard]] std::string listing_sha256() const;
  bool operator==(const Variant&) const = default;
};

struct Manifest {
  std::string name;
  std::string version;
  std::string platform;
  std::vector<Variant> variants;  ///< In order of preference.
  unsigned format = format_version;

  bool operator==(const Manifest&) const = default;
};

/// Returns a manifest's JSON text in canonical form, with a seal. The seal is the manifest's own
/// hash under the key `sha256`, with the flag `sealed`, and lets a reader detect damage.
std::string with_seal(std::string_view text);

/// Parses and validates a manifest of any format. Throws NB_DAMAGED or NB_NEWER_FORMAT.
Manifest parse_manifest(std::string_view text);

}  // namespace nb
