// The OS's loader.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace nb::os {

/// The loader refused a library. The message is the loader's own.
class LoaderError : public Error {
 public:
  LoaderError(const std::string& message, bool absent)
      : Error(NB_LOAD_FAILED, message), absent_(absent) {}

  /// The library itself was not found, as opposed to found and unusable.
  [[nodiscard]] bool absent() const noexcept { return absent_; }

 private:
  bool absent_;
};

/// One reference to a loaded library, given back on destruction.
class Library {
 public:
  /// Loads an absolute path, with local scope and lazy binding, and shows no dialog.
  static Library open(const std::string& path);
  /// Loads a library from wherever the OS would find an import of that name.
  static Library open_system(const std::string& import_name);
  /// The loaded library to which an import of that name would bind, if there is one.
  static std::optional<Library> find_loaded(const std::string& import_name);

  Library(Library&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Library& operator=(Library&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Library();

  [[nodiscard]] void* native_handle() const { return handle_; }
  /// Null if there is no such symbol.
  [[nodiscard]] void* symbol(const std::string& name) const;
  /// The path that it was loaded from. That file may be gone by now.
  [[nodiscard]] std::string path() const;
  /// The symbol versions that it defines, such as GLIBC_2.34. Empty where versions are not checked.
  [[nodiscard]] std::vector<std::string> versions() const;
  /// Whether its image in memory proves that it is the same build as `file`. This serves for a
  /// library whose own file was removed, and is false where no such proof can be had.
  [[nodiscard]] bool is_image_of(const std::string& file) const;

 private:
  explicit Library(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace nb::os
