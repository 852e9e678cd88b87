// The interface between binary.cpp and the readers of ELF, PE and Mach-O. Nothing outside this
// folder uses it.
#pragma once

#include <string_view>

#include "binary/binary.hpp"
#include "binary/elf_file.hpp"

namespace nb::pack {

inline bool is_jni_symbol(std::string_view name) {
  return name.starts_with("Java_") || name == "JNI_OnLoad" || name.starts_with("JNI_OnLoad@");
}

inline constexpr const char* get_it_again = "build or download it again";

inline ParsedFile unusable(const std::string& problem, const std::string& fix) {
  return {{}, "", problem, fix};
}

inline ParsedFile not_a_library(const std::string& what, const std::string& fix,
                                bool is_skippable = false) {
  return {{}, "", "is " + what + ", not a shared library", fix, is_skippable};
}

inline ParsedFile not_a_program() {
  return unusable("is not a program", "name a library as an input, and another file with --data");
}

inline ParsedFile debug_information() {
  return not_a_library("a file of debug information", "name the library that it belongs to", true);
}

inline ParsedFile unloadable(const std::string& why, const std::string& fix = get_it_again) {
  return unusable("would be refused by the loader: " + why, fix);
}

inline ParsedFile foreign_library(const std::string& system) { return {{}, system, "", ""}; }

inline ParsedFile usable(Binary binary) {
  ParsedFile parsed;
  parsed.binaries.push_back(std::move(binary));
  return parsed;
}

namespace elf {
ParsedFile read(const Image& image, bool as_program);
/// Adds the dynamic symbols and their versions to a binary whose imports have been read.
void read_symbols(ElfFile& file, Binary& binary);
ArmBuild arm_build_of(const ElfFile& file);
}  // namespace elf

namespace pe {
ParsedFile read(const Image& image, bool as_program);
}

namespace macho {
/// Reads a thin or a universal Mach-O file.
ParsedFile read(const Image& image, bool as_program);
}  // namespace macho

}  // namespace nb::pack
