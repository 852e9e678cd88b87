// Implements directory_lock.hpp and remove_tree() for POSIX. Each user of a directory holds a
// shared flock on it, and a remover needs an exclusive one. Removal opens each name relative to its
// parent's descriptor, so it never follows a symlink that someone swaps into the path.
#include "os/directory_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "os/posix/calls.hpp"

namespace nb::os {
namespace {

/// Bounds the recursion. Packed folders nest at most 32 deep, but a library may create deeper ones.
constexpr int max_removal_depth = 128;

Handle open_directory(int parent, const std::string& name) {
  return Handle(uninterrupted([&] {
    return ::openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  }));
}

/// The status of the open directory, or nothing if `path` no longer leads to it.
std::optional<struct stat> stat_if_still_at(const Handle& directory, const std::string& path) {
  struct stat held {};
  struct stat named {};
  if (::fstat(descriptor(directory), &held) != 0 || ::lstat(path.c_str(), &named) != 0 ||
      held.st_dev != named.st_dev || held.st_ino != named.st_ino) {
    return std::nullopt;
  }
  return held;
}

std::vector<std::string> names_in(const Handle& directory) {
  std::vector<std::string> names;
  const int own = ::openat(descriptor(directory), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const DirectoryStream stream(own < 0 ? nullptr : ::fdopendir(own), ::closedir);
  if (!stream) {
    const Handle unused(own);  // Closes the descriptor, which fdopendir did not take over.
    return names;
  }
  while (const auto name = next_name(stream)) {
    names.emplace_back(*name);
  }
  return names;
}

bool remove_at(int parent, const std::string& name, int depth);

void remove_names(const Handle& directory, const std::vector<std::string>& names, int depth) {
  for (const std::string& name : names) {
    if (!remove_at(descriptor(directory), name, depth + 1) && errno == EACCES &&
        ::fchmod(descriptor(directory), S_IRWXU) == 0) {
      remove_at(descriptor(directory), name, depth + 1);  // the directory had been made read-only
    }
  }
}

bool remove_at(int parent, const std::string& name, int depth) {
  if (::unlinkat(parent, name.c_str(), 0) == 0 || errno == ENOENT) {
    return true;
  }
  const int unlink_error = errno;
  const Handle directory = depth < max_removal_depth ? open_directory(parent, name) : Handle();
  if (!directory.valid()) {
    errno = unlink_error;
    return false;
  }
  remove_names(directory, names_in(directory), depth);
  return ::unlinkat(parent, name.c_str(), AT_REMOVEDIR) == 0;
}

/// Locks the file named bootstrap_lock_name. Returns nothing if a Java shim still has it locked.
std::optional<Handle> take_bootstrap_lock(const Handle& directory) {
  Handle file(::openat(descriptor(directory), std::string(bootstrap_lock_name).c_str(),
                       O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct flock whole {};
  whole.l_type = F_WRLCK;
  // Unlike F_SETLK, this also sees the lock of a shim in our own process.
  if (file.valid() && ::fcntl(descriptor(file), F_OFD_SETLK, &whole) != 0 &&
      (errno == EAGAIN || errno == EACCES)) {
    return std::nullopt;
  }
  return file;
}

}  // namespace

bool remove_tree(const std::string& path) { return remove_at(AT_FDCWD, path, 0); }

std::optional<DirectoryLock> DirectoryLock::acquire(const std::string& path) {
  Handle directory = open_directory(AT_FDCWD, path);
  if (!directory.valid()) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES) {
      return std::nullopt;
    }
    fail("open", path);
  }
  const bool locked = ::flock(descriptor(directory), LOCK_SH | LOCK_NB) == 0;
  if (!locked && errno == EWOULDBLOCK) {
    return std::nullopt;  // Another process is removing it.
  }
  const auto facts = stat_if_still_at(directory, path);
  if (!facts || (facts->st_uid != ::geteuid() && facts->st_uid != 0)) {
    return std::nullopt;
  }
  return DirectoryLock(std::move(directory), locked ? 0 : ::getpid());
}

bool DirectoryLock::holds(const std::string& path) const {
  return handle_.is_intact() && stat_if_still_at(handle_, path);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): on Windows it needs the handle
bool DirectoryLock::rename(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) == 0) {
    return true;
  }
  if (errno != EEXIST && errno != ENOTEMPTY && errno != ENOTDIR) {
    fail("publish", to);
  }
  return false;
}

void DirectoryLock::release_and_remove(const std::string& path) && {
  // Forked children share this lock, so upgrading it in place would succeed while they still use
  // the directory. It is released, and remove_if_dead() takes a new one.
  handle_ = Handle();
  if (sole_owner_ == 0) {
    remove_if_dead(path);
  } else if (sole_owner_ == ::getpid()) {
    remove_tree(path);
  }
}

bool remove_if_dead(const std::string& path) {
  const Handle directory = open_directory(AT_FDCWD, path);
  struct stat facts {};
  if (!directory.valid() || ::fstat(descriptor(directory), &facts) != 0 ||
      facts.st_uid != ::geteuid() || ::flock(descriptor(directory), LOCK_EX | LOCK_NB) != 0 ||
      !stat_if_still_at(directory, path)) {  // It may have been renamed into a cache meanwhile.
    return false;
  }
  // Only the names that are listed now are removed. If a Java shim creates its lock file later,
  // rmdir fails and the shim keeps its directory.
  const std::vector<std::string> names = names_in(directory);
  std::optional<Handle> bootstrap_lock;
  if (std::find(names.begin(), names.end(), bootstrap_lock_name) != names.end()) {
    bootstrap_lock = take_bootstrap_lock(directory);
    if (!bootstrap_lock) {
      return false;
    }
  }
  remove_names(directory, names, 0);
  return ::rmdir(path.c_str()) == 0;
}

}  // namespace nb::os
