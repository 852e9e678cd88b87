// One reader for each file format, and what they share.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBufferRef.h>

#include <stdexcept>
#include <string_view>

#include "read/binary.hpp"

namespace nb::pack {

/// A file starts as a library does, and then breaks its format.
class Malformed : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void check(llvm::Error error) {
  if (error) {
    throw Malformed(llvm::toString(std::move(error)));
  }
}

template <typename Value>
Value take(llvm::Expected<Value> value) {
  check(value.takeError());
  return std::move(*value);
}

inline bool is_jni_symbol(std::string_view name) {
  return name.starts_with("Java_") || name == "JNI_OnLoad" || name.starts_with("JNI_OnLoad@");
}

inline Reading not_a_library(const std::string& what, const std::string& fix) {
  return {{}, "", "is " + what + ", not a shared library", fix};
}

inline Reading foreign_library(const std::string& system) { return {{}, system, "", ""}; }

Reading read_elf(llvm::MemoryBufferRef bytes);
Reading read_pe(llvm::MemoryBufferRef bytes);
/// A thin or a universal file.
Reading read_macho(llvm::MemoryBufferRef bytes);

}  // namespace nb::pack
