// What a DLL asks of the loader. It is read only to explain a load that failed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nb::os::win32 {

struct Import {
  std::string dll;
  std::vector<std::string> functions;
  std::vector<std::uint16_t> ordinals;
};

/// Runs none of the DLL's code. Gives as much as can be read of a damaged file.
std::vector<Import> imports_of(const std::string& path);

}  // namespace nb::os::win32
