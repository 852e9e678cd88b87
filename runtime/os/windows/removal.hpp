// Removing by handle. Each name is opened relative to its open parent, so that no junction is
// followed, not even one that takes a directory's place while we work.
#pragma once

#include <string>
#include <vector>

#include "os/windows/win32.hpp"

namespace nb::os::win32 {

/// The access that the functions below need to a directory.
inline constexpr DWORD removal_access =
    DELETE | FILE_LIST_DIRECTORY | FILE_READ_ATTRIBUTES | FILE_WRITE_ATTRIBUTES | SYNCHRONIZE;

struct Child {
  std::wstring name;
  DWORD attributes;
};

/// Whether these are the attributes of a directory that leads nowhere else.
inline bool is_plain_directory(DWORD attributes) {
  return (attributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT)) ==
         FILE_ATTRIBUTE_DIRECTORY;
}

bool is_plain_directory(const Handle& file);

std::vector<Child> children_of(const Handle& directory);

/// Removes what it can of `children`, and then `directory`. Returns whether that worked.
bool remove_with(const Handle& directory, const std::vector<Child>& children);

}  // namespace nb::os::win32
