// A thin wrapper around the OS loader: dlopen on Linux and macOS, and LoadLibrary on Windows. The
// code in load/ decides what to open, and in which order.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace nb::os {

/// The loader failed to load a library. The message is the loader's own, except that on Windows it
/// names the import at fault if that can be traced.
class LoaderError : public Error {
 public:
  LoaderError(const std::string& message, bool absent)
      : Error(NB_LOAD_FAILED, message), absent_(absent) {}

  /// True if the library was not found, and false if it was found but is unusable.
  [[nodiscard]] bool absent() const noexcept { return absent_; }

 private:
  bool absent_;
};

/// How well a library in memory matches a file. Callers rely on the order, worst first.
enum class ImageMatch {
  different,
  alike,  ///< The parts that can be compared are equal, but there is no build ID to prove it.
  same,   ///< Those parts are equal, and they include a build ID.
};

/// One reference to a loaded library, released on destruction.
class Library {
 public:
  /// Loads an absolute path, with local scope and lazy binding, and shows no dialog.
  static Library open(const std::string& path);
  /// Like open(), for a library that other libraries will import. On macOS its scope is global, as
  /// that of any dependency is, because dyld hides a local library's weak definitions even from its
  /// importers.
  static Library open_as_dependency(const std::string& path);
  /// Like open(), but libraries that are loaded later see its symbols and those of its imports. The
  /// library may be loaded already. Windows has no global scope, so there this is just open().
  static Library open_global(const std::string& path);
  /// Calls dlopen with `flags`. This does not exist on Windows.
  static Library open_with(const std::string& path, int flags);
  /// Loads a library from wherever the OS would find an import of that name, with the scope of
  /// open_as_dependency().
  static Library open_system(const std::string& import_name);
  /// The loaded library to which an import of that name would bind, if there is one.
  static std::optional<Library> find_loaded(const std::string& import_name);

  Library(Library&& other) noexcept
      : handle_(std::exchange(other.handle_, nullptr)),
        reported_path_(std::move(other.reported_path_)) {}
  Library& operator=(Library&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(reported_path_, other.reported_path_);
    return *this;
  }
  ~Library();

  /// Keeps the reference for as long as the process lives.
  void never_unload() { handle_ = nullptr; }

  [[nodiscard]] void* native_handle() const { return handle_; }
  /// The address of a symbol, or null if there is no such symbol.
  [[nodiscard]] void* symbol(const std::string& name) const;
  /// The path that the library was loaded from. That file may be gone by now.
  [[nodiscard]] std::string path() const {
    return reported_path_.empty() ? loaded_path() : reported_path_;
  }
  /// Makes path() return `path`. A handle to a stub uses this to name the library that it
  /// represents.
  void set_reported_path(std::string path) { reported_path_ = std::move(path); }
  /// The symbol versions that the library defines, such as GLIBC_2.34. Empty where the loader does
  /// not check versions. A DLL has none, so this lists MSVC_14.0 to MSVC_14.44 for one that was
  /// built by linker 14.44.
  [[nodiscard]] std::vector<std::string> versions() const;
  [[nodiscard]] ImageMatch compare_image_with(const std::string& file) const;

 private:
  explicit Library(void* handle) : handle_(handle) {}
  [[nodiscard]] std::string loaded_path() const;

  void* handle_;
  std::string reported_path_;
};

/// Finds the file that each loaded library is mapped from. It reads the process's memory map once,
/// at the first call.
class MappedFiles {
 public:
  /// The current path of the mapped file, which differs from Library::path() after a rename.
  /// Returns "" if the file was removed or replaced, and nothing if the OS does not tell.
  std::optional<std::string> file_of(const Library& library);

 private:
  /// Each mapping's start address and file, keyed by its end address.
  std::map<std::uintptr_t, std::pair<std::uintptr_t, std::string>> by_end_;
};

}  // namespace nb::os
