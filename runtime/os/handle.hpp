// The owner of a file descriptor or Windows HANDLE, on which files and directory locks are built.
#pragma once

#include <cstdint>
#include <utility>

namespace nb::os {

/// Closes its descriptor or HANDLE on destruction. The runtime opens each one so that a program
/// which the host starts does not inherit it. A forked child does.
class Handle {
 public:
  Handle() = default;
  explicit Handle(std::intptr_t value) : value_(value) {}
  Handle(Handle&& other) noexcept
      : value_(std::exchange(other.value_, none)), watched_(std::exchange(other.watched_, {})) {}
  Handle& operator=(Handle&& other) noexcept {
    if (this != &other && value_ == other.value_) {
      value_ = none;  // Our descriptor was closed elsewhere, and `other` reuses its number.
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

  /// Remembers which file the descriptor refers to. Call this for a descriptor that stays open for
  /// long: a daemon may close all descriptors, and the number may then be reused for another file,
  /// which we must neither use nor close.
  void watch() { watched_ = identity_of(value_); }
  /// Returns false if other code has closed a watched descriptor.
  [[nodiscard]] bool is_intact() const {
    return watched_ == Identity() || watched_ == identity_of(value_);
  }

 private:
  /// A device and an inode, or zeros.
  using Identity = std::pair<std::uint64_t, std::uint64_t>;

  static constexpr std::intptr_t none = -1;  // This is also INVALID_HANDLE_VALUE.
  static void close(std::intptr_t value) noexcept;
  static Identity identity_of(std::intptr_t value) noexcept;

  std::intptr_t value_ = none;
  Identity watched_;
};

}  // namespace nb::os
