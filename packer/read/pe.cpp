#include <llvm/Object/COFF.h>

#include <algorithm>

#include "base/text.hpp"
#include "read/formats.hpp"

namespace nb::pack {
namespace {

namespace coff = llvm::COFF;

/// Empty for an architecture that has no platform.
std::string pe_architecture(unsigned machine) {
  switch (machine) {
    case coff::IMAGE_FILE_MACHINE_AMD64:
      return "x64";
    case coff::IMAGE_FILE_MACHINE_I386:
      return "x86";
    case coff::IMAGE_FILE_MACHINE_ARM64:
      return "arm64";
    case coff::IMAGE_FILE_MACHINE_ARMNT:
      return "arm";
    default:
      return "";
  }
}

/// A mixed C++/CLI library is managed too, but Windows loads it and it exports native functions.
bool is_managed_only(const llvm::object::COFFObjectFile& file) {
  const auto has = [&](unsigned directory) {
    const llvm::object::data_directory* entry = file.getDataDirectory(directory);
    return entry != nullptr && entry->RelativeVirtualAddress != 0;
  };
  return has(coff::CLR_RUNTIME_HEADER) && !has(coff::EXPORT_TABLE);
}

template <typename Directories>
void add_imports(const Directories& directories, bool delayed, std::vector<Import>& imports) {
  for (const auto& directory : directories) {
    llvm::StringRef name;
    check(directory.getName(name));
    const auto is_same = [&](const Import& known) { return name.equals_insensitive(known.name); };
    if (std::none_of(imports.begin(), imports.end(), is_same)) {
      imports.push_back({name.str(), {}, delayed});
    }
  }
}

bool exports_jni(const llvm::object::COFFObjectFile& file) {
  for (const auto& entry : file.export_directories()) {
    llvm::StringRef name;
    check(entry.getSymbolName(name));
    name.consume_front("_");  // 32-bit stdcall: _Java_Calc_add@16
    if (is_jni_symbol({name.data(), name.size()})) {
      return true;
    }
  }
  return false;
}

}  // namespace

Reading read_pe(llvm::MemoryBufferRef bytes) {
  const auto file = take(llvm::object::ObjectFile::createCOFFObjectFile(bytes));
  for (const auto& section : file->sections()) {
    const auto* header = file->getCOFFSection(section);
    if (std::uint64_t{header->PointerToRawData} + header->SizeOfRawData > bytes.getBufferSize()) {
      throw Malformed("a section lies past its end");
    }
  }
  if (is_managed_only(*file)) {
    return foreign_library(".NET, as a managed assembly");
  }
  if ((file->getCharacteristics() & coff::IMAGE_FILE_DLL) == 0) {
    return not_a_library("a Windows program", "to ship it as it is, use --data");
  }
  const std::string architecture = pe_architecture(file->getMachine());
  if (architecture.empty()) {
    return foreign_library("PE machine " + std::to_string(file->getMachine()));
  }
  Binary binary;
  binary.platform = "win-" + architecture;
  binary.size = bytes.getBufferSize();
  add_imports(file->import_directories(), false, binary.imports);
  add_imports(file->delay_import_directories(), true, binary.imports);
  binary.jni = exports_jni(*file);
  return {{binary}, "", "", ""};
}

}  // namespace nb::pack
