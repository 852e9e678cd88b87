// The lock that tells a directory in use from one that a crashed process left behind. Processes of
// different releases share a temp folder, so this protocol must never change. It is described in
// docs/internals/directories.md.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/handle.hpp"

namespace nb::os {

/// A JVM cannot lock a directory. So while the Java shim writes and loads the core, it holds a file
/// of this name in the directory: with a record lock on POSIX, and by keeping it open without
/// delete sharing on Windows.
inline constexpr std::string_view bootstrap_lock_name = "bootstrap.lock";

/// Marks a directory as in use, until this object is destroyed or the process ends. A forked child
/// shares the lock, which then lasts until the child has let go of it too.
class DirectoryLock {
 public:
  /// Returns nothing if `path` is gone or is being removed, or if it lacks a trusted owner (see
  /// Status::trusted_owner). On a file system that has no locks, this succeeds without taking one.
  static std::optional<DirectoryLock> acquire(const std::string& path);

  /// Whether the lock is still held, and on the directory that is at `path` now.
  [[nodiscard]] bool holds(const std::string& path) const;

  /// Renames the locked directory, and keeps it locked. Returns false if `to` is taken.
  bool rename(const std::string& from, const std::string& to);

  /// Releases the lock, and removes the directory unless someone else still has it locked.
  void release_and_remove(const std::string& path) &&;

 private:
  DirectoryLock(Handle handle, int sole_owner)
      : handle_(std::move(handle)), sole_owner_(sole_owner) {
    handle_.watch();
  }

  Handle handle_;
  /// On a file system that has no locks, the ID of the only process that may remove the directory.
  /// Otherwise 0.
  int sole_owner_;
};

/// Removes a directory that belongs to this user and that nobody has locked, and returns whether it
/// did. This follows no link, never waits, and does nothing on a file system that has no locks.
bool remove_if_dead(const std::string& path);

}  // namespace nb::os
