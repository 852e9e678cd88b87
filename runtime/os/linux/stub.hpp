// Generates stubs, which are tiny ELF libraries with no code. dlopen cannot be told which files to
// load together, in which order to search them, or where a symbol is. A stub's headers can say so.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "os/library.hpp"

namespace nb::os {

inline constexpr std::string_view stub_prefix = ".nb-stub-";

/// Recognises a stub by its file name, so it misses one that was loaded from memory.
inline bool is_stub_path(std::string_view path) {
  return path.substr(path.rfind('/') + 1).starts_with(stub_prefix);
}

struct Stub {
  /// Its DT_NEEDED entries, as paths or names. The loader searches them for symbols in this order.
  /// An empty name means the program.
  std::vector<std::string> imports = {};
  /// A DT_RPATH, which the libraries that it loads inherit.
  std::string run_path = {};
  /// The symbols that it defines, which hide those of later libraries, with their addresses.
  std::map<std::string, const void*> symbols = {};
  std::string soname = {};
  bool executable_stack = false;
  /// A function of this process, which the loader runs as the stub's constructor.
  void (*on_start)() = nullptr;

  [[nodiscard]] std::string bytes() const;
  /// Gives each of `symbols` its address, by editing the symbol table of the library that was
  /// loaded from this stub.
  void point_symbols(const Library& loaded) const;
};

}  // namespace nb::os
