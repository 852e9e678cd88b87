// Names in a bundle's directory: relative paths with '/'. The top folder's name is empty.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace nb {

/// "a/b" for "a/b/c".
std::string folder_of(std::string_view name);

/// "c" for "a/b/c".
std::string leaf_of(std::string_view name);

std::string name_in(std::string_view folder, std::string_view leaf);

/// The relative path from a folder to a name: "../lib/c" from "bin". Empty to the folder itself.
std::string way_from(std::string_view folder, std::string_view name);

/// Where a relative path leads from a folder, going by its text. Nothing if it leaves the top.
std::optional<std::string> name_along(std::string_view folder, std::string_view way);

}  // namespace nb
