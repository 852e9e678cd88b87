// Stubs: ELF libraries with no code, which have the loader take other libraries as one group.
#pragma once

#include <string>
#include <vector>

#include "os/library.hpp"
#include "os/memory_file.hpp"

namespace nb::os {

struct Stub {
  /// Paths or names. Symbols are looked for in this order.
  std::vector<std::string> imports;
  /// A DT_RPATH, which the libraries that it loads inherit.
  std::string run_path;
  /// Functions that it defines, to hide those of its imports. See point_at().
  std::vector<std::string> functions;
  bool executable_stack = false;
  std::string soname = {};

  /// The content of its file.
  [[nodiscard]] std::string bytes() const;
  /// The same as a sealed file in memory. Throws FileError.
  [[nodiscard]] MemoryFile in_memory() const;
};

/// Makes one of a loaded stub's functions lead to `target`, which may be null.
void point_at(const Library& stub, const std::string& function, void* target);

}  // namespace nb::os
