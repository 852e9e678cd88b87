#include <llvm/Object/MachO.h>
#include <llvm/Object/MachOUniversal.h>

#include <algorithm>

#include "read/formats.hpp"

namespace nb::pack {
namespace {

namespace macho = llvm::MachO;
using llvm::object::MachOObjectFile;

/// Empty for an architecture that has no platform. arm64e and x86_64h are not what processes ask
/// for.
std::string macho_architecture(const macho::mach_header& header) {
  const unsigned subtype = header.cpusubtype & ~macho::CPU_SUBTYPE_MASK;
  if (header.cputype == macho::CPU_TYPE_X86_64 && subtype == macho::CPU_SUBTYPE_X86_64_ALL) {
    return "x64";
  }
  return header.cputype == macho::CPU_TYPE_ARM64 && subtype != macho::CPU_SUBTYPE_ARM64E ? "arm64"
                                                                                         : "";
}

/// Empty for macOS. One file can be for both macOS and Mac Catalyst.
std::string foreign_apple_system(const MachOObjectFile& file) {
  std::string system;
  for (const auto& command : file.load_commands()) {
    if (command.C.cmd == macho::LC_BUILD_VERSION) {
      const unsigned platform = file.getBuildVersionLoadCommand(command).platform;
      if (platform == macho::PLATFORM_MACOS) {
        return "";
      }
      system = platform == macho::PLATFORM_MACCATALYST ? "Mac Catalyst" : "iOS or its relatives";
    } else if (command.C.cmd == macho::LC_VERSION_MIN_MACOSX) {
      return "";
    } else if (command.C.cmd == macho::LC_VERSION_MIN_IPHONEOS ||
               command.C.cmd == macho::LC_VERSION_MIN_TVOS ||
               command.C.cmd == macho::LC_VERSION_MIN_WATCHOS) {
      system = "iOS or its relatives";
    }
  }
  return system;
}

/// LLVM has already checked that these names end inside their commands.
void read_commands(const MachOObjectFile& file, Binary& binary) {
  for (const auto& command : file.load_commands()) {
    const auto dylib_name = [&] {
      return std::string(command.Ptr + file.getDylibIDLoadCommand(command).dylib.name);
    };
    switch (command.C.cmd) {
      case macho::LC_ID_DYLIB:
        binary.own_name = dylib_name();
        break;
      case macho::LC_LOAD_DYLIB:
      case macho::LC_REEXPORT_DYLIB:
      case macho::LC_LOAD_UPWARD_DYLIB:
        binary.imports.push_back({dylib_name(), {}, false});
        break;
      case macho::LC_LOAD_WEAK_DYLIB:
      case macho::LC_LAZY_LOAD_DYLIB:
        binary.imports.push_back({dylib_name(), {}, true});
        break;
      case macho::LC_RPATH:
        binary.run_paths.emplace_back(command.Ptr + file.getRpathCommand(command).path);
        break;
      default:
        break;
    }
  }
}

bool defines_jni(const MachOObjectFile& file) {
  const auto symbols = file.symbols();
  return std::any_of(symbols.begin(), symbols.end(), [](const llvm::object::SymbolRef& symbol) {
    using Flags = llvm::object::SymbolRef;
    llvm::StringRef name = take(symbol.getName());
    return name.consume_front("_") && is_jni_symbol({name.data(), name.size()}) &&
           (take(symbol.getFlags()) & (Flags::SF_Global | Flags::SF_Undefined)) == Flags::SF_Global;
  });
}

Reading read_slice(llvm::MemoryBufferRef bytes, std::uint64_t offset) {
  if (bytes.getBuffer().startswith("!<arch>")) {
    return not_a_library("a static archive", "name the dynamic library");
  }
  const auto file = take(llvm::object::ObjectFile::createMachOObjectFile(bytes));
  const macho::mach_header& header = file->getHeader();
  if (header.filetype != macho::MH_DYLIB && header.filetype != macho::MH_BUNDLE) {
    return not_a_library("a program, an object file or debug information",
                         "to ship it as it is, use --data");
  }
  if (const std::string system = foreign_apple_system(*file); !system.empty()) {
    return foreign_library(system);
  }
  const std::string architecture = macho_architecture(header);
  if (architecture.empty()) {
    return foreign_library("macOS on " + file->getArchTriple().getArchName().str());
  }
  Binary binary;
  binary.platform = "osx-" + architecture;
  binary.offset = offset;
  binary.size = bytes.getBufferSize();
  read_commands(*file, binary);
  binary.jni = defines_jni(*file);
  return {{binary}, "", "", ""};
}

}  // namespace

Reading read_macho(llvm::MemoryBufferRef bytes) {
  if (!bytes.getBuffer().startswith("\xca\xfe\xba")) {
    return read_slice(bytes, 0);
  }
  const auto universal = take(llvm::object::MachOUniversalBinary::create(bytes));
  Reading served;
  Reading other = not_a_library("a universal file with nothing in it", "build it again");
  for (const auto& slice : universal->objects()) {
    const llvm::StringRef image = bytes.getBuffer().substr(slice.getOffset(), slice.getSize());
    Reading reading = read_slice({image, bytes.getBufferIdentifier()}, slice.getOffset());
    if (reading.binaries.empty()) {
      other = std::move(reading);
    } else {
      served.binaries.push_back(std::move(reading.binaries.front()));
    }
  }
  return served.binaries.empty() ? other : served;
}

}  // namespace nb::pack
