// What nbpack needs from the machine that it runs on, beyond what the runtime's os/ offers.
// posix.cpp, with linux.cpp or macos.cpp, and windows/host.cpp implement it.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "os/handle.hpp"

namespace nb::pack::host {

/// Makes std::cout and std::cerr pass UTF-8 and line feeds through unchanged, and show them
/// correctly on a console.
void prepare_streams();

bool stderr_is_terminal();

/// Returns the real path of the running program, or an empty path on a Linux without /proc.
std::filesystem::path program_path();

/// nbpack holds names as UTF-8. Windows before version 10 1903 passes arguments and std::filesystem
/// paths through a legacy code page, which garbles them. On those systems, these two functions
/// throw if the text is not ASCII. Everywhere else they do nothing.
void require_supported_arguments();
void require_supported_name(const std::filesystem::path& name);

/// Returns advice to append to a message if a legacy code page may have garbled a name in it.
std::string code_page_advice(const std::string& message);

struct ProcessResult {
  int status = 0;
  std::string output;  ///< Both stdout and stderr.
};

/// Runs a program in `folder` with an empty stdin, and waits for it. Each word reaches it as one
/// argument. If it cannot be started, this throws or returns a status other than 0.
ProcessResult run(const std::vector<std::string>& command, const std::filesystem::path& folder);

/// Runs a program from the PATH, and returns its stdout. Returns "" if there is no such program,
/// and always on Windows.
std::string output_of(const std::vector<std::string>& command);

/// Renames a file, link or folder over `to` in one step. On Windows, it waits for up to half a
/// minute if a virus scanner has one of the files open.
void move(const std::filesystem::path& from, const std::filesystem::path& to);

/// Moves a staged file, link or folder over `to` in one step. It gets the permissions that a new
/// file there would get, from the umask or from the parent folder's access list.
void install_as_new(const std::filesystem::path& staged, const std::filesystem::path& to);

/// Moves a staged file over the existing file `to` in one step. It takes that file's owner, and its
/// mode or access list. Throws if this user cannot give it that owner.
void install_as_update(const std::filesystem::path& staged, const std::filesystem::path& to);

/// A lock between processes, held on an empty file that is removed with this object. A file that a
/// crash left behind does not hold the lock.
class LockFile {
 public:
  /// Returns null if another process holds the lock. On a file system with no locks, it always
  /// succeeds.
  static std::unique_ptr<LockFile> try_acquire(const std::filesystem::path& path);

  LockFile(std::filesystem::path path, os::Handle handle)
      : path_(std::move(path)), handle_(std::move(handle)) {}
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile();

 private:
  std::filesystem::path path_;
  os::Handle handle_;
};

/// While this object exists, Ctrl-C and other requests to end the process are only recorded, so
/// that the work can stop and clean up. The destructor then ends the process. Only one may exist at
/// a time.
class DeferredInterruption {
 public:
  DeferredInterruption();
  DeferredInterruption(const DeferredInterruption&) = delete;
  DeferredInterruption& operator=(const DeferredInterruption&) = delete;
  ~DeferredInterruption();
};

bool is_interrupted();

class Interrupted : public std::exception {};

/// Long-running work must call this often.
inline void stop_if_interrupted() {
  if (is_interrupted()) {
    throw Interrupted();
  }
}

}  // namespace nb::pack::host
