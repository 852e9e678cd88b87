// Finds a place for a stub's file. The loader can only open files, so each stub is written, loaded
// and removed again. A stub has no code, so a folder that is mounted noexec will do.
#pragma once

#include "load/linker.hpp"
#include "os/linux/stub.hpp"
#include "os/memory_file.hpp"

namespace nb {

using PathCallback = std::function<void(const std::string& path)>;

/// An unused, hidden path in a folder. The destructor removes whatever has been created there.
struct TemporaryPath {
  explicit TemporaryPath(const std::string& folder);
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath();

  std::string path;
  std::shared_ptr<Directory> directory;  ///< The folder, if it is LoadContext::stub_directory.
};

/// Calls `create` with a temporary path in each place that can take stubs, until it does not throw
/// os::FileError. Each place that fails adds a line to `failures`. Returns null if they all fail.
std::unique_ptr<TemporaryPath> create_temporary(const LoadContext& context,
                                                const PathCallback& create, std::string& failures);

/// Throws os::FileError if the file cannot be created.
void write_stub(const os::Stub& stub, const std::string& path);

/// A stub's file, on disk or in memory, which exists for as long as this object does.
class StubFile {
 public:
  /// In the stub's run path, $ORIGIN stands for the bundle's directory. Throws NB_NO_ROOT if there
  /// is no place for the file.
  StubFile(const LoadContext& context, os::Stub stub);

  [[nodiscard]] std::string path() const {
    return on_disk_ ? on_disk_->path : in_memory_->public_path();
  }
  /// Makes the handle for the library that was loaded from this file. Call this last.
  LibraryHandle into_handle(std::optional<os::Library> library) {
    return {in_memory_ ? std::move(*in_memory_).take_handle() : os::Handle(), std::move(library)};
  }

 private:
  std::unique_ptr<TemporaryPath> on_disk_;
  std::optional<os::MemoryFile> in_memory_;
};

/// Writes and loads a stub, and calls `use` with its path while the file still exists.
LibraryHandle open_stub(const LoadContext& context, const os::Stub& stub,
                        const PathCallback& use = {});

}  // namespace nb
