#include "read/binary.hpp"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Support/MemoryBuffer.h>

#include "base/text.hpp"
#include "format/platform.hpp"
#include "read/formats.hpp"

namespace nb::pack {
namespace {

bool is_linker_script(llvm::StringRef start) {
  const auto has_command = [&](const std::string& command) {
    return start.contains(command + '(') || start.contains(command + " (");
  };
  return !start.contains('\0') && (has_command("GROUP") || has_command("INPUT"));
}

Reading read_other(llvm::StringRef bytes) {
  const llvm::StringRef start = bytes.take_front(1024);
  if (bytes.empty()) {
    return not_a_library("an empty file", "build or download it again");
  }
  if (start.contains("version https://git-lfs")) {
    return not_a_library("a Git LFS pointer", "fetch the real file: git lfs pull");
  }
  if (llvm::identify_magic(bytes) == llvm::file_magic::archive) {
    return not_a_library("a static archive or an import library",
                         "name the shared library, or link one with -shared");
  }
  if (is_linker_script(start)) {
    return not_a_library("a linker script", "name the library that the script refers to");
  }
  return not_a_library("a file with no ELF, PE or Mach-O header",
                       "to ship it as it is, use --data");
}

Reading read_bytes(llvm::MemoryBufferRef buffer) {
  const llvm::StringRef bytes = buffer.getBuffer();
  if (bytes.startswith("\177ELF")) {
    return read_elf(buffer);
  }
  if (bytes.startswith("MZ")) {
    return read_pe(buffer);
  }
  // Java's class files share the universal magic number, and LLVM tells them apart.
  if (bytes.startswith("\xcf\xfa\xed\xfe") || bytes.startswith("\xce\xfa\xed\xfe") ||
      llvm::identify_magic(bytes) == llvm::file_magic::macho_universal_binary) {
    return read_macho(buffer);
  }
  return read_other(bytes);
}

}  // namespace

bool Binary::fits(std::string_view target) const {
  return platform == target || (elf && !elf->names_its_libc && is_linux(target) &&
                                architecture_of(target) == architecture_of(platform));
}

Reading read_file(const std::filesystem::path& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) {
    std::error_code no_link;
    const auto target = std::filesystem::read_symlink(path, no_link);
    if (!no_link) {
      return {{},
              "",
              "is a broken link to " + printable(target.native()),
              "restore the file that it leads to, or remove the link"};
    }
    return {{}, "", "cannot be read: " + error.message(), "check the path"};
  }
  if (!std::filesystem::is_regular_file(status)) {
    return not_a_library("a folder or a special file", "name a library");
  }
  const auto buffer = llvm::MemoryBuffer::getFile(path.native(), false, false);
  if (!buffer) {
    return {{}, "", "cannot be read: " + buffer.getError().message(), "check its permissions"};
  }
  try {
    return read_bytes((*buffer)->getMemBufferRef());
  } catch (const Malformed& malformed) {
    return {{},
            "",
            "is truncated or damaged: " + printable(malformed.what()),
            "build or download it again"};
  }
}

bool is_named_like_a_library(std::string_view name) {
  const std::string lower = lower_case(name);
  const auto so = lower.rfind(".so.");
  return lower.ends_with(".so") || lower.ends_with(".dll") || lower.ends_with(".dylib") ||
         lower.ends_with(".jnilib") ||
         (so != std::string::npos && !version_numbers(lower.substr(so + 4)).empty());
}

}  // namespace nb::pack
