#pragma once

#include <jni.h>
#include <nativebundle/nativebundle.h>

#include <cstddef>
#include <cstdint>

#include "call.hpp"

namespace nb::jni {

/// Presents a Java ResourceSource as an nb_source. It lasts for one call. In a later one, when the
/// core restores a file, the caller's Core makes another.
class Source {
 public:
  Source(Call& call, jobject source);

  /// Has this call read from `source`.
  static nb_source serve(Call& call, jobject source);

 private:
  static int open(void* user, const char* entry) noexcept;
  static std::int64_t read(void* user, void* buffer, std::size_t capacity) noexcept;
  static const char* failure(void* user) noexcept;
  static void finish(void* user) noexcept;

  jobject source_;
  jmethodID open_;
  jmethodID read_;
  jmethodID close_;
  Local<jbyteArray> buffer_;
};

}  // namespace nb::jni
