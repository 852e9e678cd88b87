#pragma once

#include <string_view>

#include "support/workspace.hpp"

namespace test {

/// What the loader maps for a program or a library, besides libc and the C++ runtime.
inline Words imports_beyond_the_toolchain(const std::string& file) {
  Words imports = nb::split(output_of({"ldd", file}), '\n');
  for (const std::string_view own :
       {"linux-vdso.", "/ld-linux", "libc.so.", "libm.so.", "libstdc++.so.", "libgcc_s.so."}) {
    std::erase_if(imports,
                  [&](const auto& line) { return line.empty() || nb::contains(line, own); });
  }
  return imports;
}

}  // namespace test
