#include "directory/directory.hpp"

#include <array>
#include <chrono>
#include <mutex>
#include <set>

#include "base/text.hpp"
#include "os/file.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

constexpr std::string_view cache_infix = ".nb-";
constexpr std::size_t name_digits = 32;

struct LiveDirectories {
  std::mutex mutex;
  std::set<Directory*> all;
};

/// The list is never destroyed, because the exit handler and the destructors of the host's static
/// objects use it.
LiveDirectories& live_directories() {
  static auto* const live = new LiveDirectories;
  return *live;
}

void replace_with_folder(const std::string& path, const os::Status& status, os::Readers readers) {
  if (status.kind != os::Kind::missing) {
    os::remove_tree(path);
  }
  os::make_directory(path, readers);
}

}  // namespace

bool is_private_directory_name(std::string_view name) {
  return name.starts_with(private_prefix) &&
         is_hex(name.substr(private_prefix.size()), name_digits);
}

std::string cache_entry_name(std::string_view bundle, std::string_view hash) {
  return std::string(bundle).append(cache_infix).append(hash.substr(0, name_digits));
}

std::string_view bundle_of_cache_entry(std::string_view name) {
  const std::size_t infix = name.rfind(cache_infix);
  return infix != std::string_view::npos &&
                 is_hex(name.substr(infix + cache_infix.size()), name_digits)
             ? name.substr(0, infix)
             : std::string_view();
}

std::string bundle_directory_of(const std::string& path) {
  const auto is_ours = [](std::string_view name) {
    return is_private_directory_name(name) || !bundle_of_cache_entry(name).empty();
  };
  std::string folder = path;
  while (!folder.empty() && !is_ours(os::file_name(folder))) {
    std::string above = os::parent(folder);
    folder = above == folder ? "" : std::move(above);
  }
  return folder;
}

std::string files_folder(const std::string& directory) {
  return os::join(os::join(directory, "bundle"), "files");
}

std::string prepare_files_folder(const std::string& directory, os::Readers readers) {
  std::string folder = files_folder(directory);
  for (const std::string& level : {os::parent(folder), folder}) {
    os::Status status = os::status(level);
    if (status.kind != os::Kind::directory) {
      replace_with_folder(level, status, readers);
      status = os::status(level);
    }
    require_safe_folder(level, status);
  }
  return folder;
}

void ensure_subfolders(const std::string& folder, const std::set<std::string>& names,
                       os::Readers readers) {
  for (const std::string& name : names) {
    const std::string path = os::join(folder, name);
    if (const os::Status status = os::status(path); status.kind != os::Kind::directory) {
      replace_with_folder(path, status, readers);
    }
  }
}

bool is_safe_file(const os::Status& status) {
  return status.kind == os::Kind::file && status.trusted_owner && !status.others_can_write;
}

void require_safe_folder(const std::string& path, const os::Status& status) {
  if (status.kind != os::Kind::directory) {
    throw os::FileError(path + " is not a folder");
  }
  if (!status.trusted_owner || status.others_can_write) {
    throw Error(
        NB_UNSAFE_CACHE,
        "the cache is not safe to load from: " +
            (status.trusted_owner ? "other users can write to " + printable(path)
                                  : printable(path) + " belongs to another user") +
            detail("fix",
                   "point NATIVEBUNDLE_CACHE (or the cache option) at a folder that belongs "
                   "to this user or root, and that nobody else can write"));
  }
}

std::unique_ptr<Directory> Directory::create(const std::string& root, Owner owner) {
  // Until a new directory is locked it looks abandoned, so another process's sweep may remove it.
  constexpr int attempts = 100;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    std::array<std::byte, name_digits / 2> random{};
    os::random_bytes(random);
    const std::string path = os::join(root, std::string(private_prefix) + to_hex(random));
    if (!os::make_directory(path, os::Readers::owner)) {
      continue;
    }
    try {
      if (auto lock = os::DirectoryLock::acquire(path)) {
        return std::make_unique<Directory>(path, std::move(lock));
      }
      if (const os::Status status = os::status(path); owner == Owner::may_be_unknown &&
                                                      status.kind == os::Kind::directory &&
                                                      !status.trusted_owner) {
        return std::make_unique<Directory>(path, std::nullopt);
      }
    } catch (const Error&) {
      os::remove_empty_directory(path);  // This works even if descriptors have run out.
      throw;
    }
    // Remove the unlocked directory now. On a drive that records no owners, no sweep would do so.
    os::remove_empty_directory(path);
  }
  throw os::FileError("new directories there vanish, or do not belong to this user");
}

std::unique_ptr<Directory> Directory::use(const std::string& path) {
  return std::make_unique<Directory>(path, os::DirectoryLock::acquire(path));
}

std::set<std::string> Directory::paths_in_use() {
  std::set<std::string> paths;
  const std::lock_guard guard(live_directories().mutex);
  for (const Directory* directory : live_directories().all) {
    paths.insert(directory->path_);
  }
  return paths;
}

Directory::Directory(std::string path, std::optional<os::DirectoryLock> lock)
    : path_(std::move(path)), lock_(std::move(lock)) {
  static std::once_flag registered;
  std::call_once(registered, [] { os::after_destructors(release_all_at_exit); });
  const std::lock_guard guard(live_directories().mutex);
  live_directories().all.insert(this);
}

Directory::~Directory() {
  {
    const std::lock_guard guard(live_directories().mutex);
    live_directories().all.erase(this);
  }
  release();
}

bool Directory::publish(const std::string& to) {
  const std::lock_guard guard(live_directories().mutex);
  if (!lock_ || !lock_->rename(path_, to)) {
    return false;
  }
  path_ = to;
  return true;
}

bool Directory::is_held() const {
  const std::lock_guard guard(live_directories().mutex);
  return lock_ && lock_->holds(path_);
}

bool Directory::is_released() const {
  const std::lock_guard guard(live_directories().mutex);
  return !lock_;
}

void Directory::relock(os::Readers readers) {
  constexpr int attempts = 200;  // Another process may still be removing the directory.
  for (int attempt = 0; attempt < attempts; ++attempt) {
    os::make_directory(path_, readers);
    if (auto lock = os::DirectoryLock::acquire(path_)) {
      const std::lock_guard guard(live_directories().mutex);
      lock_ = std::move(lock);
      return;
    }
    if (const os::Status status = os::status(path_);
        status.kind != os::Kind::missing &&
        (status.kind != os::Kind::directory || !status.trusted_owner)) {
      throw os::FileError("someone else has taken the name " + path_);
    }
    os::sleep_for(std::chrono::milliseconds(10));
  }
  throw os::FileError("a clean-up holds " + path_);
}

void Directory::release_all_at_exit() {
  // The mutex may be held by a thread that no longer exists, after a fork or during the exit. In
  // that case the directories are left for a later sweep.
  LiveDirectories& live = live_directories();
  for (int attempt = 0; attempt < 200; ++attempt) {
    if (const std::unique_lock guard(live.mutex, std::try_to_lock); guard) {
      for (Directory* directory : live.all) {
        directory->release();
      }
      return;
    }
    os::sleep_for(std::chrono::milliseconds(1));
  }
}

void Directory::release() noexcept {
  try {
    if (lock_ && is_private_directory_name(os::file_name(path_))) {
      std::move(*lock_).release_and_remove(path_);
    }
  } catch (const std::exception&) {  // A later sweep removes whatever is left.
  }
  lock_.reset();
}

}  // namespace nb
