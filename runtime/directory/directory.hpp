// The directories that bundles are unpacked into: their names, their layout and their lifetime.
// There are two kinds. A private directory lies in a temp root, and is removed at exit. A cache
// entry lies in the cache, and stays.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "os/directory_lock.hpp"
#include "os/file.hpp"

namespace nb {

inline constexpr std::string_view private_prefix = "nativebundle-";

/// Whether a name is that of a private directory: "nativebundle-" and 32 hexadecimal digits.
bool is_private_directory_name(std::string_view name);

/// The name of a cache entry: the bundle's name, ".nb-" and the first 32 digits of `hash`.
std::string cache_entry_name(std::string_view bundle, std::string_view hash);

/// The bundle's name in a cache entry's name. Empty if `name` is not the name of an entry.
std::string_view bundle_of_cache_entry(std::string_view name);

/// The private directory or cache entry that `path` is, or lies in. Empty if there is none.
std::string bundle_directory_of(const std::string& path);

/// The folder that holds a bundle's files, in a private directory or a cache entry. It lies two
/// levels down, because libraries look in "../lib" or "../../share", and those paths must not lead
/// to the shared temp folder.
std::string files_folder(const std::string& directory);

/// Returns files_folder(), and creates it if it is missing. Throws as require_safe_folder() does.
std::string prepare_files_folder(const std::string& directory, os::Readers readers);

/// Creates the missing ones of these subfolders of `folder`. A file or symlink that has the name of
/// one is removed first.
void ensure_subfolders(const std::string& folder, const std::set<std::string>& names,
                       os::Readers readers);

/// Whether this is a regular file that only this user and root can change.
bool is_safe_file(const os::Status& status);

/// Throws NB_UNSAFE_CACHE if another user could change what is in the folder, and os::FileError if
/// it is not a folder.
void require_safe_folder(const std::string& path, const os::Status& status);

/// A directory that this process is using. Its lock protects it from the sweep, in which other
/// processes remove abandoned directories. A private directory is removed when its last user, in
/// any process, destroys this object or exits.
class Directory {
 public:
  /// A drive such as FAT records no owners. A directory there cannot be locked or swept, and is not
  /// safe to load from, but nbpack can stage its output in one.
  enum class Owner { this_user, may_be_unknown };

  /// Creates a private directory under `root`. Throws os::FileError.
  static std::unique_ptr<Directory> create(const std::string& root, Owner owner = Owner::this_user);
  /// Locks a directory that belongs to another open bundle, so that it outlives that bundle.
  static std::unique_ptr<Directory> use(const std::string& path);

  /// The paths of all Directory objects in this process.
  static std::set<std::string> paths_in_use();

  Directory(std::string path, std::optional<os::DirectoryLock> lock);
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;
  ~Directory();

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Renames a private directory to a cache entry. Returns false if `to` already exists.
  bool publish(const std::string& to);

  /// False if the directory has been removed, or the program has closed the lock's descriptor.
  [[nodiscard]] bool is_held() const;
  /// True once the exit handler has given the directory up.
  [[nodiscard]] bool is_released() const;
  /// Takes the lock again, and creates the directory if it is gone. Throws os::FileError.
  void relock(os::Readers readers);

 private:
  static void release_all_at_exit();
  void release() noexcept;

  std::string path_;
  std::optional<os::DirectoryLock> lock_;
};

}  // namespace nb
