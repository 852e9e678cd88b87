// Which names a bundle's files may have. The packer and the runtime apply the same rules.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "format/manifest.hpp"

namespace nb {

/// Explains why no file can have this name on the platform. Returns nothing if the name is valid.
std::optional<std::string> file_name_problem(std::string_view name, std::string_view platform);

/// A key for comparing names. On Windows and macOS it ignores case, but only that of ASCII letters.
std::string file_name_key(std::string_view name, std::string_view platform);

/// Explains why these files and these symlinks to folders cannot exist together in one directory on
/// the platform. Returns nothing if they can.
std::optional<std::string> file_names_problem(const std::vector<File>& files,
                                              std::string_view platform,
                                              const std::map<std::string, std::string>& links = {});

/// Every folder that must be created to unpack a variant. A folder sorts after its parents.
std::set<std::string> folders_in(const Variant& variant);
/// The folders that must be created for some of a variant's files, and for its symlinks to folders.
std::set<std::string> folders_in(const Variant& variant, const std::vector<const File*>& files);

/// The folders above a file, outermost first: "a" and "a/b" for "a/b/c".
std::vector<std::string> folders_above(std::string_view name);

}  // namespace nb
