// The file system calls that the runtime and nbpack use, implemented in posix/ and windows/. Paths
// are UTF-8 text of any length.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "os/handle.hpp"

namespace nb::os {

/// A file system call failed. The message has the action, the path and the OS's reason. Callers may
/// react by trying another folder, so some failures that would happen in any folder are thrown as a
/// plain Error instead. On POSIX those are a lack of descriptors or memory and a file size limit,
/// and on Windows a block by antivirus software.
class FileError : public Error {
 public:
  explicit FileError(const std::string& message) : Error(NB_IO, message) {}
};

/// Who may read a file or directory that we create. Only its owner may write it, whatever the
/// umask.
enum class Readers { owner, everyone };

/// An open regular file. Several threads may read and write it at once.
class File {
 public:
  /// Creates a file for writing. Fails if anything, even a link, has that name.
  static File create(const std::string& path, Readers readers, bool executable);
  /// Opens a regular file for reading, following links.
  static File open(const std::string& path);
  /// `path` is used only in error messages.
  File(Handle handle, std::string path) : handle_(std::move(handle)), path_(std::move(path)) {}

  [[nodiscard]] std::uint64_t size() const;
  /// Fills `buffer`, or as much of it as the file still has, and returns that count.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<std::byte> buffer) const;
  /// Like read_at(), but returns the bytes, of which there are at most `size`.
  [[nodiscard]] std::string text_at(std::uint64_t offset, std::size_t size) const {
    std::string text(size, '\0');
    text.resize(read_at(offset, std::as_writable_bytes(std::span(text))));
    return text;
  }
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  [[nodiscard]] Handle& handle() { return handle_; }

 private:
  Handle handle_;
  std::string path_;
};

enum class Kind { missing, file, directory, link, other };

struct Status {
  Kind kind = Kind::missing;
  std::uint64_t size = 0;
  /// The owner is this user or root. On Windows, SYSTEM and the administrators count as root.
  bool trusted_owner = false;
  /// Whether anyone but those trusted owners can write, or read, the file.
  bool others_can_write = false;
  bool others_can_read = false;
  /// `kind` is missing only because this user is not allowed to look.
  bool denied = false;
  /// The last write and the last read, in seconds since 1970. The OS may record a read up to a day
  /// late, or not at all.
  std::int64_t written = 0;
  std::int64_t read = 0;
  /// The inode number, and the time of the last change of any kind (ctime) in the OS's finest unit.
  /// Every modification alters one of the two. They are zero if unknown.
  std::uint64_t number = 0;
  std::int64_t changed = 0;
};

/// Describes `path` itself, without following a link or junction. A path that cannot be examined is
/// reported as missing.
Status status(const std::string& path);

/// The kind of file that `path` leads to when links are followed.
Kind kind_following_links(const std::string& path);

/// The absolute path with every link resolved. Throws if it does not exist.
std::string real_path(const std::string& path);

/// `folder`, a separator and `name`. Forward slashes in `name` become the OS's separator.
std::string join(std::string_view folder, std::string_view name);

/// The part before the last separator, or "" if there is none. A drive's root is its own parent.
std::string parent(std::string_view path);

std::string_view file_name(std::string_view path);

/// Creates one directory. Returns false if something of that name is already there.
bool make_directory(const std::string& path, Readers readers);

/// Changes who may read a directory that we made.
void set_readers(const std::string& directory, Readers readers);

/// Adds text at the end of an existing file, even if other processes do so too. Follows no link.
void append_to_file(const std::string& path, std::string_view text);

/// Sets the modification time of `path` to now, without following a link. Failure is ignored.
void touch(const std::string& path);

/// Creates `other_name` as a link to `name`. Both are relative to `directory`, and may be in
/// subfolders. On POSIX this is a relative symlink, so it survives moving the directory, and `name`
/// may also be a folder or an absolute path. On Windows it is a hard link.
void create_link(const std::string& directory, const std::string& name,
                 const std::string& other_name);

/// Whether both paths exist and lead to the same file or directory, following links.
bool same_file(const std::string& first, const std::string& second);

/// Renames `from` to `to`. A file that was at `to` is unlinked and not overwritten, so a process
/// that has it mapped is not harmed. This is atomic, except that Windows must first move a loaded
/// DLL aside.
void replace_file(const std::string& from, const std::string& to);

void remove_empty_directory(const std::string& path);

/// Removes `path` and all below it, following no link. Returns whether it is gone.
bool remove_tree(const std::string& path);

/// The names in a directory, one at a time, without "." and "..".
class Listing {
 public:
  /// `prefix` is only an optimisation: Windows leaves out other names, and POSIX does not.
  explicit Listing(const std::string& directory, std::string_view prefix = {});
  Listing(Listing&& other) noexcept;
  Listing& operator=(Listing&& other) noexcept;
  ~Listing();

  /// The next name, valid until the next call.
  std::optional<std::string_view> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nb::os
