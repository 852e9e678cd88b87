#include "edit/runtime_patches.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "binary/pe_file.hpp"
#include "edit/editors.hpp"
#include "format/elf_names.hpp"

namespace nb::pack {
namespace {

/// Collects the new bytes of a file, and turns them into patches.
struct Patcher {
  const Image& image;
  const PrivateIdentity& identity;
  /// The plan describes a file as it was before its edits, so it is parsed again.
  const Binary binary = parsed_again(image);
  /// The key is a file offset, so a string that several tables share is patched only once.
  std::map<std::uint64_t, std::string> new_bytes = {};

  static Binary parsed_again(const Image& image) {
    ParsedFile parsed = read_image(image);
    if (parsed.binaries.empty()) {
      parsed = read_image(image, true);
    }
    if (parsed.binaries.empty()) {
      throw Uneditable("it " + parsed.problem);
    }
    return std::move(parsed.binaries.front());
  }

  /// Turns the new bytes into XOR masks, and throws if they change more than is `expected`. That
  /// can happen because linkers merge strings, so the overwritten name may be the end of another.
  [[nodiscard]] std::vector<BytePatch> checked_patches(const Edits& expected) const {
    Rewrite rewrite(image);
    std::vector<BytePatch> patches;
    for (const auto& [offset, bytes] : new_bytes) {
      rewrite.put(offset, Block{bytes});
      std::string mask = image.block(offset, bytes.size()).bytes;
      std::transform(mask.begin(), mask.end(), bytes.begin(), mask.begin(), std::bit_xor<>());
      patches.push_back({offset, mask});
    }
    // A patch cannot remove a DLL's signature, but Windows loads a DLL even if that is invalid.
    const std::string fault = fault_in_copy(rewrite.image(), binary, expected, true);
    if (!fault.empty()) {
      throw Uneditable("the changed copy " + fault);
    }
    return patches;
  }

  void set(const elf::PlacedRecord& record, Field field, std::uint64_t value) {
    new_bytes[record.offset + field.offset] =
        Block{"", record.block.order}.add(field.width, value).bytes;
  }

  void change_hashes(const std::vector<elf::PlacedRecord>& versions, Field hash) {
    for (const elf::PlacedRecord& version : versions) {
      set(version, hash, version.block.get(hash) ^ identity.version_bits);
    }
  }

  /// Replaces the string at `index` if it is the library's name, and returns whether it was.
  bool rename_string(elf::ElfFile& file, std::uint64_t index) {
    const bool matches = file.strings.at(index) == identity.name;
    if (matches) {
      new_bytes[file.record(elf::dt_strtab, index, 1).offset] = identity.private_name;
    }
    return matches;
  }

  void rename_in_tags(elf::ElfFile& file, std::uint64_t kind) {
    for (const elf::Tag& tag : file.tags) {
      if (tag.name == kind) {
        rename_string(file, tag.value);
      }
    }
  }

  /// Makes a symbol weak if it is unique. glibc binds a unique symbol to one definition per
  /// process, whatever its version. A weak symbol does not bind to the host's copy in that way.
  void make_weak(const elf::Layout& layout, elf::PlacedRecord symbol) {
    if (layout.binding_of(symbol.block) == elf::stb_gnu_unique) {
      layout.set_binding(symbol.block, elf::stb_weak);
      set(symbol, layout.st_info, symbol.block.get(layout.st_info));
    }
  }

  /// An importer may define its own instance of a standard template that the library also has. That
  /// symbol has no version, so a lookup would find the host's copy in the global scope. This gives
  /// it protected visibility, which makes the importer use its own definition.
  void protect_template_instances(const elf::ElfFile& file, const ElfFacts& library) {
    constexpr std::uint64_t stv_protected = 3;
    std::set<std::string_view> in_library;
    for (const ElfSymbol& symbol : library.defined) {
      // This leaves out operator new, which is meant to be replaced for the whole process.
      if (belongs_to_the_standard_library(symbol.name)) {
        in_library.insert(symbol.name);
      }
    }
    const elf::Layout& layout = file.layout;
    for (const ElfSymbol& symbol : binary.elf->defined) {
      if (symbol.use != Use::none && binary.elf->version_of(symbol).name.empty() &&
          in_library.contains(symbol.name)) {
        const auto entry = file.record(elf::dt_symtab, symbol.index, layout.symbol_size);
        make_weak(layout, entry);
        set(entry, layout.st_other, entry.block.get(layout.st_other) | stv_protected);
      }
    }
  }

  std::vector<BytePatch> for_elf_library() {
    elf::ElfFile file(image);
    file.read_dynamic();
    rename_in_tags(file, elf::dt_soname);
    change_hashes(file.version_definitions(), elf::vd_hash);
    for (const UniqueSymbol& symbol : binary.elf->unique) {
      make_weak(file.layout, file.record(elf::dt_symtab, symbol.index, file.layout.symbol_size));
    }
    Edits expected;
    expected.soname = identity.private_name;
    return checked_patches(expected);
  }

  std::vector<BytePatch> for_elf_importer(const ElfFacts& library) {
    elf::ElfFile file(image);
    file.read_dynamic();
    rename_in_tags(file, elf::dt_needed);
    for (const elf::PlacedRecord& need : file.version_needs()) {
      if (rename_string(file, need.block.get(elf::vn_file))) {
        change_hashes(file.versions_in(need), elf::vna_hash);
      }
    }
    protect_template_instances(file, library);
    Edits expected;
    expected.replace_needed[identity.name] = identity.private_name;
    return checked_patches(expected);
  }

  std::vector<BytePatch> for_dll_importer() {
    const pe::PeFile file(image);
    Edits expected;
    const auto rename = [&](const std::string& dll, std::uint64_t name_field, std::size_t length) {
      if (lower_case(dll) == lower_case(identity.name)) {
        new_bytes[file.offset_of(image.block(name_field, 4).get({0, 4}))] =
            identity.private_name.substr(0, length);
        expected.replace_needed[dll] = identity.private_name;
      }
    };
    for (const pe::Reference& import : file.imports()) {
      rename(import.dll, import.offset, import.dll.size());
    }
    for (const pe::Forwarder& forwarder : file.forwarders()) {
      rename(forwarder.dll(), forwarder.offset, forwarder.text.rfind('.'));
    }
    return checked_patches(expected);
  }
};

}  // namespace

PrivateIdentity::PrivateIdentity(std::string import_name, const std::string& sha256, bool is_dll)
    : name(std::move(import_name)),
      private_name(is_dll ? ("nb" + sha256).substr(0, name.rfind('.')) + ".dll"
                          : (".nb-" + sha256).substr(0, name.size())),
      version_bits(static_cast<std::uint32_t>(std::stoul(sha256.substr(0, 8), nullptr, 16)) | 1U) {}

std::vector<BytePatch> patches_for_library(const Image& image, const PrivateIdentity& identity) {
  Patcher patcher{image, identity};
  return patcher.binary.elf ? patcher.for_elf_library() : std::vector<BytePatch>();
}

std::vector<BytePatch> patches_for_importer(const Image& image, const PrivateIdentity& identity,
                                            const Binary& library) {
  Patcher patcher{image, identity};
  return library.elf ? patcher.for_elf_importer(*library.elf) : patcher.for_dll_importer();
}

}  // namespace nb::pack
