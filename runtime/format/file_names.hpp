// Which names a bundle's files may have. The packer and the runtime apply the same rules.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/manifest.hpp"

namespace nb {

/// Why no file can have this name on the platform, if that is so.
std::optional<std::string> file_name_problem(std::string_view name, std::string_view platform);

/// Equal for names that the platform's file system takes for the same.
std::string file_name_key(std::string_view name, std::string_view platform);

/// The first reason why these files cannot lie together in one directory on the platform.
std::optional<std::string> file_names_problem(const std::vector<File>& files,
                                              std::string_view platform);

/// The folders above a file, outermost first: "a" and "a/b" for "a/b/c".
std::vector<std::string> folders_above(std::string_view name);

}  // namespace nb
