#include "binary/binary.hpp"

#include "base/text.hpp"
#include "binary/formats.hpp"
#include "format/platform.hpp"
#include "os/file.hpp"
#include "util/symlinks.hpp"

namespace nb::pack {
namespace {

bool is_linker_script(std::string_view start) {
  std::string text(start);
  std::erase_if(text, [](char c) { return contains(" \t\r\n", {&c, 1}); });
  return text.find('\0') == std::string::npos &&
         (contains(text, "GROUP(") || contains(text, "INPUT("));
}

/// Returns the system that an unsupported binary format is for, or null if the format is unknown.
const char* system_of_other_format(std::string_view start) {
  using namespace std::string_view_literals;
  for (const auto& [magic, system] : {std::pair{"\x01\xdf"sv, "AIX"},
                                      {"\x01\xf7"sv, "AIX"},
                                      {"<bigaf>\n"sv, "AIX"},
                                      {"\xc9\xc5\xe6\xd7\xd3\xd4\xc8"sv, "z/OS"},
                                      {"\xfe\xed\xfa"sv, "macOS on PowerPC"},
                                      {"\0asm"sv, "WebAssembly"}}) {
    if (start.starts_with(magic)) {
      return system;
    }
  }
  return nullptr;
}

/// Detects a universal Mach-O file. A Java class file has the same magic number, but the next four
/// bytes hold its version, which is at least 45, where a universal file has its count of slices.
bool is_universal(std::string_view start) {
  return (start.starts_with("\xca\xfe\xba\xbe") || start.starts_with("\xca\xfe\xba\xbf")) &&
         start.size() >= 8 && Block{std::string(start), Order::big}.get({4, 4}) < 45;
}

/// Explains what a file is, when it has no binary header.
ParsedFile identify_non_binary(std::string_view start) {
  if (start.empty()) {
    return not_a_library("an empty file", get_it_again);
  }
  if (contains(start, "version https://git-lfs")) {
    return not_a_library("a Git LFS pointer", "fetch the real file: git lfs pull");
  }
  if (start.starts_with("!<arch>\n") || start.starts_with("!<thin>\n")) {
    return not_a_library("a static archive or an import library",
                         "name the shared library, or link one with -shared");
  }
  if (is_linker_script(start)) {
    return not_a_library("a linker script", "name the library that the script refers to", true);
  }
  if (const std::string target = link_text_in(start); !target.empty()) {
    return not_a_library("a link to " + target + " that was unpacked as text",
                         "put that file in its place, or unpack it with a tool that keeps links");
  }
  if (const char* system = system_of_other_format(start)) {
    return foreign_library(system);
  }
  return not_a_library("a file with no ELF, PE or Mach-O header",
                       "to ship it as it is, use --data");
}

}  // namespace

bool Binary::fits(std::string_view target) const {
  return platform == target || (elf && !elf->libc_is_known && is_linux(target) &&
                                architecture_of(target) == architecture_of(platform));
}

bool starts_like_a_binary(std::string_view start) {
  return start.starts_with("\177ELF") || start.starts_with("MZ") ||
         start.starts_with("\xcf\xfa\xed\xfe") || start.starts_with("\xce\xfa\xed\xfe") ||
         is_universal(start);
}

ParsedFile read_image(const Image& image, bool as_program) {
  try {
    const std::string start = image.up_to(0, sniff_size);
    if (!starts_like_a_binary(start)) {
      return as_program ? not_a_program() : identify_non_binary(start);
    }
    const auto read = start.starts_with("\177ELF") ? elf::read
                      : start.starts_with("MZ")    ? pe::read
                                                   : macho::read;
    ParsedFile parsed = read(image, as_program);
    for (Binary& binary : parsed.binaries) {
      binary.is_program = as_program;
    }
    return parsed;
  } catch (const Malformed& malformed) {
    return unusable(std::string("is truncated or damaged: ") + malformed.what(), get_it_again);
  }
}

ParsedFile read_file(const Path& path, bool as_program) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) {
    std::error_code no_link;
    const Path target = std::filesystem::read_symlink(path, no_link);
    return no_link ? unusable("cannot be read: " + error.message(), "check the path")
                   : unusable("is a broken link to " + printable(text_of(target)),
                              "restore the file that it leads to, or remove the link");
  }
  if (!std::filesystem::is_regular_file(status)) {
    return not_a_library("a folder or a special file", "name a library");
  }
  try {
    return read_image(Image::of_file(as_program ? path : resolve_links(path)), as_program);
  } catch (const os::FileError& failure) {
    const std::string_view message = failure.what();
    return unusable("cannot be read:" + printable(message.substr(message.rfind(':') + 1)),
                    "check its permissions");
  }
}

}  // namespace nb::pack
