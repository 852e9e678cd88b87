// Stubs: ELF libraries with no code, which have the loader take other libraries as one group.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/handle.hpp"
#include "os/library.hpp"

namespace nb::os {

struct Stub {
  /// Paths or names. Symbols are looked for in this order.
  std::vector<std::string> imports;
  /// A DT_RPATH, which the libraries that it loads inherit.
  std::string run_path;
  /// Functions that it defines, to hide those of its imports. See point_at().
  std::vector<std::string> functions;
  bool executable_stack = false;

  /// The content of its file.
  [[nodiscard]] std::string bytes() const;
};

/// Makes one of a loaded stub's functions lead to `target`, which may be null.
void point_at(const Library& stub, const std::string& function, void* target);

/// A file that lies in no folder. The loader has seen no other under its path.
struct MemoryFile {
  Handle handle;
  std::string path;
};

/// Nothing if the kernel does not allow one, or /proc is not mounted.
std::optional<MemoryFile> make_memory_file(const std::string& bytes);

}  // namespace nb::os
