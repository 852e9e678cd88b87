// How processes tell a live directory from a dead one. Every release meets every other in one temp
// folder, so this protocol is frozen; docs/runtime.md spells it out.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/handle.hpp"

namespace nb::os {

/// A JVM cannot lock a directory. While the Java shim writes and loads the core, it holds a file of
/// this name inside: by a record lock on POSIX, and open without delete sharing on Windows.
inline constexpr std::string_view bootstrap_lock_name = "bootstrap.lock";

/// Marks a directory as in use, until it is destroyed or the process and its forks have ended.
class DirectoryLock {
 public:
  /// Returns nothing if, by the time that the lock is held, `path` is gone or is someone else's.
  /// Where the file system has no locks, succeeds without one.
  static std::optional<DirectoryLock> acquire(const std::string& path);

  /// Whether the lock is still held, and on the directory that is at `path` now.
  [[nodiscard]] bool holds(const std::string& path) const;

  /// Renames the locked directory, and keeps it locked. Returns false if `to` is taken.
  bool rename(const std::string& from, const std::string& to);

  /// Lets go, and removes the directory unless someone else still uses it.
  void release_and_remove(const std::string& path) &&;

 private:
  DirectoryLock(Handle handle, int sole_owner)
      : handle_(std::move(handle)), sole_owner_(sole_owner) {
    handle_.watch();
  }

  Handle handle_;
  /// Where the file system has no locks, the only process that may remove the directory; else 0.
  int sole_owner_;
};

/// Removes a directory of this user's that nobody holds, following no link. Returns whether it did.
/// Never waits, and does nothing where the file system has no locks.
bool remove_if_dead(const std::string& path);

}  // namespace nb::os
