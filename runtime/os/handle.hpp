#pragma once

#include <cstdint>
#include <utility>

namespace nb::os {

/// Owns a file descriptor, or a Windows HANDLE. No program that the process starts inherits it.
class Handle {
 public:
  Handle() = default;
  explicit Handle(std::intptr_t value) : value_(value) {}
  Handle(Handle&& other) noexcept
      : value_(std::exchange(other.value_, none)), watched_(std::exchange(other.watched_, {})) {}
  Handle& operator=(Handle&& other) noexcept {
    if (this != &other && value_ == other.value_) {
      value_ = none;  // Someone closed ours, and the new one has its number.
    }
    std::swap(value_, other.value_);
    std::swap(watched_, other.watched_);
    return *this;
  }
  ~Handle() {
    if (valid() && is_intact()) {
      close(value_);
    }
  }

  [[nodiscard]] bool valid() const { return value_ != none; }
  [[nodiscard]] std::intptr_t get() const { return value_; }

  /// For one that outlasts a call. A daemon closes descriptors that are not its own, and the number
  /// may then be given to another file, which we must neither use nor close.
  void watch() { watched_ = identity_of(value_); }
  [[nodiscard]] bool is_intact() const {
    return watched_ == Identity() || watched_ == identity_of(value_);
  }

 private:
  /// A device and an inode, or zeros.
  using Identity = std::pair<std::uint64_t, std::uint64_t>;

  static constexpr std::intptr_t none = -1;  // INVALID_HANDLE_VALUE too
  static void close(std::intptr_t value) noexcept;
  static Identity identity_of(std::intptr_t value) noexcept;

  std::intptr_t value_ = none;
  Identity watched_;
};

}  // namespace nb::os
