#pragma once

#include <cstdint>
#include <utility>

namespace nb::os {

/// Owns a file descriptor, or a Windows HANDLE. No program that the process starts inherits it.
class Handle {
 public:
  Handle() = default;
  explicit Handle(std::intptr_t value) : value_(value) {}
  Handle(Handle&& other) noexcept : value_(std::exchange(other.value_, none)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Handle() {
    if (valid()) {
      close(value_);
    }
  }

  [[nodiscard]] bool valid() const { return value_ != none; }
  [[nodiscard]] std::intptr_t get() const { return value_; }

 private:
  static constexpr std::intptr_t none = -1;  // INVALID_HANDLE_VALUE too
  static void close(std::intptr_t value) noexcept;

  std::intptr_t value_ = none;
};

}  // namespace nb::os
