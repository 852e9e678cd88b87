// Reads a Binary from a PE file: a Windows DLL or program.
#include <algorithm>
#include <bit>
#include <set>

#include "base/text.hpp"
#include "binary/formats.hpp"
#include "binary/pe_file.hpp"

namespace nb::pack::pe {
namespace {

/// Returns the CPU part of the platform name, or "" for an unsupported CPU.
std::string architecture(const PeFile& file) {
  const std::map<std::uint64_t, std::string> names{
      {0x8664, "x64"}, {0x14c, "x86"}, {0xaa64, "arm64"}, {0x1c4, "arm"}};
  const auto found = names.find(file.headers.get(machine));
  return found == names.end() ? "" : found->second;
}

/// Returns why Windows would refuse a file that we can parse, or "" if it would not.
std::string why_unloadable(const PeFile& file) {
  constexpr std::uint64_t is_linked = 2;  // IMAGE_FILE_EXECUTABLE_IMAGE
  const std::uint64_t alignment = file.headers.get(section_alignment);
  if ((file.headers.get(characteristics) & is_linked) == 0) {
    return "its linker marked it as unfinished";
  }
  if (file.is_64_bit() != architecture(file).ends_with("64")) {
    return "its headers have the wrong word size for its CPU";
  }
  if (!std::has_single_bit(alignment) || !std::has_single_bit(file.headers.get(file_alignment)) ||
      file.headers.get(file_alignment) > alignment) {
    return "its alignments are not possible";
  }
  std::uint64_t end = 0;
  for (const Block& section : file.sections) {
    const std::uint64_t start = section.get(virtual_address);
    if (start % alignment != 0 || start < end) {
      return "its sections are not aligned, or overlap";
    }
    end = start + section.get(virtual_size);
  }
  return end > round_up(file.headers.get(image_size), alignment)
             ? "a section lies outside its image"
             : "";
}

bool imports_load_library(const PeFile& file, const Reference& import) {
  const std::string dll = lower_case(import.dll);
  if (!dll.starts_with("kernel") && !dll.starts_with("api-ms-win-core-libraryloader-")) {
    return false;
  }
  const std::vector<std::string> names = file.functions_of(import);
  return std::ranges::any_of(
      names, [](const std::string& name) { return name.starts_with("LoadLibrary"); });
}

Binary read_facts(const PeFile& file) {
  Binary binary;
  binary.platform = "win-" + architecture(file);
  binary.size = file.image.size();
  binary.signature = file.span_of(Table::certificate).size > 0 ? Signature::real : Signature::none;
  std::set<std::string> seen;
  for (const Reference& import : file.imports()) {
    if (seen.insert(lower_case(import.dll)).second) {
      binary.imports.push_back({import.dll, {}, import.delayed});
      binary.calls_dlopen = binary.calls_dlopen || imports_load_library(file, import);
    }
  }
  // Windows loads a forwarder's DLL only when that export is used, so the import is optional.
  for (const Forwarder& forwarder : file.forwarders()) {
    if (seen.insert(lower_case(forwarder.dll())).second) {
      binary.imports.push_back({forwarder.dll(), {}, true});
    }
  }
  for (const std::string_view name : file.export_names()) {
    // A 32-bit stdcall name starts with an underscore: _Java_Calc_add@16.
    binary.jni = binary.jni || is_jni_symbol(name.substr(name.starts_with('_') ? 1 : 0));
  }
  return binary;
}

}  // namespace

ParsedFile read(const Image& image, bool as_program) {
  constexpr std::uint64_t dll_flag = 0x2000;
  const PeFile file(image);
  const bool is_dll = (file.headers.get(characteristics) & dll_flag) != 0;
  if (as_program && is_dll) {
    return not_a_program();
  }
  // A mixed C++/CLI library is managed too, but Windows loads it and it exports native functions.
  if (file.span_of(Table::managed).start != 0 &&
      (as_program || file.span_of(Table::exports).start == 0)) {
    return foreign_library(".NET, as a managed assembly");
  }
  if (!as_program && !is_dll) {
    return not_a_library("a Windows program", "to ship it, use --program or --data");
  }
  if (architecture(file).empty()) {
    return foreign_library("PE machine " + std::to_string(file.headers.get(machine)));
  }
  const std::string refusal = as_program ? "" : why_unloadable(file);
  return refusal.empty() ? usable(read_facts(file)) : unloadable(refusal);
}

}  // namespace nb::pack::pe
