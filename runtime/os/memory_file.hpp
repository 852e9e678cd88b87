// Files that lie in no folder, from which Linux can load libraries.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "os/file.hpp"

namespace nb::os {

/// Where such files appear, each under its descriptor's number.
inline constexpr std::string_view memory_folder = "/proc/self/fd";

class MemoryFile {
 public:
  /// Its descriptor is the first from `lowest` on that is free, that no other such file has lost,
  /// and under whose path the loader knows no library. `name` shows in the process's maps. Throws
  /// FileError.
  static MemoryFile create(std::string_view name, int lowest = 0);

  /// An empty file to take the place of this one, whose descriptor someone has closed. It has the
  /// same path if that is still free.
  [[nodiscard]] MemoryFile successor(std::string_view name) const;

  /// Where the numbers of descriptors that last should start, out of the way of the host's.
  static int high_number();

  [[nodiscard]] File writer() const;
  /// From now on nobody can change it.
  void seal() const;

  /// It holds in a forked child too.
  [[nodiscard]] std::string path() const {
    return std::string(memory_folder) + '/' + std::to_string(handle_.get());
  }
  /// The same file as another process, such as a debugger, must name it.
  [[nodiscard]] std::string public_path() const;

  /// Whether, once it is loaded, the loader takes it for an import of that name.
  [[nodiscard]] bool answers_to(std::string_view import) const;

  [[nodiscard]] bool is_intact() const { return handle_.is_intact(); }
  [[nodiscard]] Handle take_handle() && { return std::move(handle_); }

 private:
  MemoryFile(Handle handle, std::shared_ptr<const int> claim)
      : handle_(std::move(handle)), claim_(std::move(claim)) {
    handle_.watch();
  }

  Handle handle_;
  std::shared_ptr<const int> claim_;  ///< On its number.
};

/// A path to memory_folder for links in a directory to go through. It leads nowhere in a process
/// that lacks our descriptors, after an exec or a daemon's closing them, where the same numbers may
/// stand for other libraries.
class MemoryWay {
 public:
  /// Makes it, unless it works. Throws FileError.
  void open(const std::string& directory);

  [[nodiscard]] std::string to(const MemoryFile& file) const {
    return join(path_, file_name(file.path()));
  }

 private:
  Handle directory_;
  std::string path_;
};

}  // namespace nb::os
