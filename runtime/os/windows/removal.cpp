#include "os/windows/removal.hpp"

#include <winternl.h>

#include <cstdint>
#include <string_view>

namespace nb::os {
namespace win32 {
namespace {

/// Opens a child without following links. Win32 cannot open by parent handle, but NtOpenFile can.
Handle open_child(const Handle& directory, std::wstring name, DWORD access) {
  const auto bytes = static_cast<USHORT>(name.size() * sizeof(wchar_t));
  UNICODE_STRING counted_name{bytes, bytes, name.data()};
  OBJECT_ATTRIBUTES object{};
  object.Length = sizeof object;
  object.RootDirectory = raw(directory);
  object.ObjectName = &counted_name;
  IO_STATUS_BLOCK outcome{};
  HANDLE child = nullptr;
  const NTSTATUS status = NtOpenFile(&child, access, &object, &outcome, share_all,
                                     FILE_OPEN_REPARSE_POINT | FILE_SYNCHRONOUS_IO_NONALERT);
  return status >= 0 ? own(child) : Handle();
}

template <typename Information>
bool set_information(const Handle& file, FILE_INFO_BY_HANDLE_CLASS which, Information information) {
  return SetFileInformationByHandle(raw(file), which, &information, sizeof information) != FALSE;
}

/// Marks `file` to be deleted when its handle is closed. This fails for a loaded DLL.
bool unlink(const Handle& file) {
  // With POSIX semantics the name disappears even while a virus scanner has the file open, so the
  // parent can be removed too.
  constexpr DWORD flags = FILE_DISPOSITION_FLAG_DELETE | FILE_DISPOSITION_FLAG_POSIX_SEMANTICS |
                          FILE_DISPOSITION_FLAG_IGNORE_READONLY_ATTRIBUTE;
  if (set_information(file, FileDispositionInfoEx, FILE_DISPOSITION_INFO_EX{flags})) {
    return true;
  }
  if (GetLastError() == ERROR_ACCESS_DENIED || GetLastError() == ERROR_DIR_NOT_EMPTY) {
    return false;
  }
  // POSIX semantics need NTFS and Windows 10 1809. This is the older way.
  FILE_BASIC_INFO writable{};
  writable.FileAttributes = FILE_ATTRIBUTE_NORMAL;
  set_information(file, FileBasicInfo, writable);
  return set_information(file, FileDispositionInfo, FILE_DISPOSITION_INFO{TRUE});
}

/// Limits the recursion, which runs on the host's stack. Deeper files are left in place.
constexpr int max_removal_depth = 256;

bool remove_below(const Handle& directory, const std::vector<Child>& children, int level) {
  for (const Child& child : children) {
    const bool descend = is_plain_directory(child.attributes) && level < max_removal_depth;
    // FILE_READ_DATA is the same bit as FILE_LIST_DIRECTORY, which only a descent needs.
    const Handle file = open_child(
        directory, child.name, descend ? removal_access : removal_access & ~DWORD{FILE_READ_DATA});
    if (!file.valid()) {
      continue;
    }
    // The handle is checked too, because Wine opens the target of what it lists as a link.
    if (!is_plain_directory(file)) {
      unlink(file);
    } else if (descend) {
      remove_below(file, children_of(file), level + 1);
    }
  }
  return unlink(directory);
}

}  // namespace

bool is_plain_directory(const Handle& file) {
  BY_HANDLE_FILE_INFORMATION information{};
  return GetFileInformationByHandle(raw(file), &information) &&
         is_plain_directory(information.dwFileAttributes);
}

std::vector<Child> children_of(const Handle& directory) {
  std::vector<Child> children;
  std::vector<std::uint64_t> buffer(2048);  // The records need 8-byte alignment.
  const auto capacity = static_cast<DWORD>(buffer.size() * sizeof(std::uint64_t));
  while (GetFileInformationByHandleEx(raw(directory), FileIdBothDirectoryInfo, buffer.data(),
                                      capacity)) {
    const auto* position = reinterpret_cast<const std::byte*>(buffer.data());
    for (DWORD step = 1; step != 0; position += step) {
      const auto* record = reinterpret_cast<const FILE_ID_BOTH_DIR_INFO*>(position);
      const std::wstring_view name(record->FileName, record->FileNameLength / sizeof(wchar_t));
      if (name != L"." && name != L"..") {
        children.push_back({std::wstring(name), record->FileAttributes});
      }
      step = record->NextEntryOffset;
    }
  }
  return children;
}

bool remove_with(const Handle& directory, const std::vector<Child>& children) {
  return remove_below(directory, children, 0);
}

}  // namespace win32

bool remove_tree(const std::string& path) {
  const std::wstring native = win32::native_path(path);
  const bool descend = win32::is_plain_directory(GetFileAttributesW(native.c_str()));
  const Handle top =
      win32::open_existing(native, win32::removal_access, win32::share_all, win32::Links::stop);
  if (!top.valid()) {
    return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
  }
  if (!win32::is_plain_directory(top)) {
    return win32::unlink(top);
  }
  return descend && win32::remove_with(top, win32::children_of(top));
}

}  // namespace nb::os
