#include "edit/edit.hpp"

#include <algorithm>
#include <memory>

#include "base/text.hpp"
#include "edit/editors.hpp"
#include "format/platform.hpp"

namespace nb::pack {
namespace {

/// Returns the imports, with their symbol versions, that `binary` should have after `edits`.
std::vector<std::string> expected_imports(const Binary& binary, const Edits& edits) {
  std::vector<std::string> names;
  for (const Import& import : binary.imports) {
    const auto replacement = edits.replace_needed.find(import.name);
    const std::string& name =
        replacement == edits.replace_needed.end() ? import.name : replacement->second;
    names.push_back(name + ' ' + joined(import.versions));
  }
  for (const std::string& name : edits.add_needed) {
    names.push_back(name + ' ');
  }
  return names;
}

/// Returns the symbols that a file should have after `edits`. A defined symbol is written as
/// "+name@version", and an undefined one as "-name@version".
std::vector<std::string> expected_symbols(const ElfFacts& facts, const Edits& edits) {
  std::vector<std::string> symbols;
  for (const std::vector<ElfSymbol>* list : {&facts.defined, &facts.undefined}) {
    for (const ElfSymbol& symbol : *list) {
      const bool defined = list == &facts.defined && !edits.borrowed_symbols.contains(symbol.name);
      const std::string version =
          edits.unversioned_symbols.contains(symbol.name) ? "" : facts.version_of(symbol).name;
      symbols.push_back((defined ? '+' : '-') + symbol.name + '@' + version);
    }
  }
  std::sort(symbols.begin(), symbols.end());
  return symbols;
}

std::string fault_in_elf_copy(const Binary& copy, const Binary& original, const Edits& edits) {
  const auto is_edited = [&](const UniqueSymbol& symbol) {
    return edits.own_symbols.contains(symbol.name) || edits.borrowed_symbols.contains(symbol.name);
  };
  const ElfFacts& facts = *copy.elf;
  if (copy.run_paths != (edits.run_paths.empty() ? original.run_paths : edits.run_paths) ||
      facts.inheritable_run_paths !=
          (original.elf->inheritable_run_paths || !edits.run_paths.empty())) {
    return "has the wrong run paths";
  }
  if (expected_symbols(facts, {}) != expected_symbols(*original.elf, edits) ||
      std::ranges::any_of(facts.unique, is_edited)) {
    return "has the wrong symbols";
  }
  return facts.executable_stack == (original.elf->executable_stack && !edits.clear_execstack)
             ? ""
             : "asks for the wrong kind of stack";
}

}  // namespace

void Rewrite::put(std::uint64_t offset, Block piece) {
  const auto bytes = std::make_shared<std::string>(std::move(piece.bytes));
  put(offset, Image(bytes->size(), [bytes](std::uint64_t start, std::span<char> copy) {
        bytes->copy(copy.data(), copy.size(), start);
      }));
}

Image Rewrite::image() const {
  std::uint64_t size = 0;
  for (const auto& [start, piece] : pieces_) {
    size = std::max(size, start + piece.size());
  }
  const auto read = [copy = std::make_shared<Rewrite>(*this)](std::uint64_t offset,
                                                              std::span<char> bytes) {
    std::ranges::fill(bytes, '\0');
    for (const auto& [start, piece] : copy->pieces_) {
      const std::uint64_t from = std::max(offset, start);
      const std::uint64_t to = std::min(offset + bytes.size(), start + piece.size());
      if (from < to) {
        piece.up_to(from - start, to - from).copy(bytes.data() + (from - offset), to - from);
      }
    }
  };
  return {size, read};
}

Image edited(const Image& image, const Binary& binary, const Edits& edits) {
  if (binary.elf) {
    const Image copy = elf::edit(image, *binary.elf, edits);
    return edits.strip ? elf::stripped(copy, binary.is_program) : copy;
  }
  return is_windows(binary.platform) ? pe::edit(image, edits) : macho::edit(image, binary, edits);
}

std::string fault_in_copy(const Image& copy, const Binary& original, const Edits& edits,
                          bool may_be_signed) {
  const ParsedFile parsed = read_image(copy, original.is_program);
  if (parsed.binaries.size() != 1) {
    return parsed.problem.empty() ? "is for another system" : parsed.problem;
  }
  const Binary& binary = parsed.binaries.front();
  if (binary.jni != original.jni || binary.min_os != original.min_os ||
      architecture_of(binary.platform) != architecture_of(original.platform)) {
    return "is another library";
  }
  if (binary.own_name != (edits.soname.empty() ? original.own_name : edits.soname)) {
    return "has the wrong name";
  }
  if (expected_imports(binary, {}) != expected_imports(original, edits)) {
    return "has the wrong imports";
  }
  if (binary.elf) {
    return fault_in_elf_copy(binary, original, edits);
  }
  if (binary.signature == Signature::real && !may_be_signed) {
    return "still has the signature that the edit voids";
  }
  const bool is_valid = binary.signature == Signature::none
                            ? binary.platform != "osx-arm64"
                            : is_windows(binary.platform) || !has_stale_signature(copy);
  return is_valid ? "" : "has the wrong signature";
}

}  // namespace nb::pack
