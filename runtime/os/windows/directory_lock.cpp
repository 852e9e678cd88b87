// On Windows the lock is an open handle, and the share modes do the rest:
//  - A user holds the directory open for listing, without delete sharing. Nobody can then rename or
//    delete it, and any number of other users can do the same.
//  - A remover opens it for deletion with no sharing at all, which works only if it has no user.
#include "os/directory_lock.hpp"

#include <utility>
#include <vector>

#include "os/windows/removal.hpp"
#include "os/windows/security.hpp"
#include "os/windows/win32.hpp"

namespace nb::os {
namespace {

constexpr DWORD user_access = FILE_LIST_DIRECTORY | FILE_READ_ATTRIBUTES | READ_CONTROL;
constexpr DWORD user_sharing = FILE_SHARE_READ | FILE_SHARE_WRITE;

/// Waits for a remover that has the directory. Returns an invalid handle if it is gone by then.
Handle hold(const std::string& path, DWORD sharing) {
  const std::wstring native = win32::native_path(path);
  Handle directory;
  const DWORD error = win32::with_retries([&] {
    directory = win32::open_existing(native, user_access, sharing, win32::Links::stop);
    return win32::error_unless(directory.valid());
  });
  // "Access is denied" is the answer both for another user's and for one that is being deleted.
  if (error != ERROR_SUCCESS && error != ERROR_FILE_NOT_FOUND && error != ERROR_PATH_NOT_FOUND &&
      error != ERROR_ACCESS_DENIED && error != ERROR_DELETE_PENDING) {
    win32::fail("lock", path, error);
  }
  return directory;
}

/// Nobody's, unless it is a directory and no link.
win32::Ownership ownership_of(const std::string& path, const Handle& directory) {
  return directory.valid() && win32::is_plain_directory(directory) &&
                 win32::is_plain_directory(GetFileAttributesW(win32::native_path(path).c_str()))
             ? win32::ownership(directory)
             : win32::Ownership();
}

bool shim_is_at_work(const std::string& path) {
  const Handle lock = win32::open_existing(win32::native_path(join(path, bootstrap_lock_name)),
                                           DELETE, win32::share_all, win32::Links::stop);
  return !lock.valid() && GetLastError() != ERROR_FILE_NOT_FOUND;
}

}  // namespace

std::optional<DirectoryLock> DirectoryLock::acquire(const std::string& path) {
  Handle directory = hold(path, user_sharing);
  if (!ownership_of(path, directory).trusted) {
    return std::nullopt;
  }
  return DirectoryLock(std::move(directory), 0);
}

// While it is held, nobody can remove or rename it.
bool DirectoryLock::holds(const std::string& /*path*/) const { return handle_.valid(); }

bool DirectoryLock::rename(const std::string& from, const std::string& to) {
  const std::wstring target = win32::native_path(to);
  const auto taken = [&] { return GetFileAttributesW(target.c_str()) != INVALID_FILE_ATTRIBUTES; };
  if (taken()) {
    return false;
  }
  // Our own handle forbids the rename. One that allows it still keeps removers out meanwhile.
  if (Handle lenient = hold(from, win32::share_all); lenient.valid()) {
    handle_ = std::move(lenient);
  }
  const DWORD error = win32::move(win32::native_path(from), target, 0);
  if (Handle strict = hold(error == ERROR_SUCCESS ? to : from, user_sharing); strict.valid()) {
    handle_ = std::move(strict);
  }
  if (error != ERROR_SUCCESS && !taken()) {
    win32::fail("publish", to, error);
  }
  return error == ERROR_SUCCESS;
}

void DirectoryLock::release_and_remove(const std::string& path) && {
  static_cast<void>(sole_owner_);  // every file system here has share modes
  handle_ = Handle();
  remove_if_dead(path);
}

bool remove_if_dead(const std::string& path) {
  const Handle directory = win32::open_existing(
      win32::native_path(path), win32::removal_access | READ_CONTROL, 0, win32::Links::stop);
  if (!ownership_of(path, directory).ours) {
    return false;
  }
  // A shim can still create files inside, its lock first. So the order matters: if the lock is free
  // after we have listed them, none of the listed files is in a shim's use.
  const std::vector<win32::Child> children = win32::children_of(directory);
  return !shim_is_at_work(path) && win32::remove_with(directory, children);
}

}  // namespace nb::os
