#pragma once

#include <jni.h>
#include <nativebundle/nativebundle.h>

#include <cstddef>
#include <cstdint>

#include "call.hpp"

namespace nb::jni {

/// Presents a Java ResourceSource as an nb_source.
class Source {
 public:
  Source(Call& call, jobject source);

  /// Valid while this object lives.
  [[nodiscard]] nb_source callbacks();

 private:
  static int open(void* user, const char* entry) noexcept;
  static std::int64_t read(void* user, void* buffer, std::size_t capacity) noexcept;
  static const char* failure(void* user) noexcept;

  Call& call_;
  jobject source_;
  jmethodID open_;
  jmethodID read_;
  Local<jbyteArray> buffer_;
};

}  // namespace nb::jni
