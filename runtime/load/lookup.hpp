// From the name that a caller asks for to a file of the variant.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "format/manifest.hpp"

namespace nb {

/// The library with that exact name; else those that have it once "lib", ".dll", ".so[.N]" or
/// ".dylib" is added, taken off or exchanged. An alias decides where that gives none, or several.
std::vector<std::size_t> libraries_named(const Variant& variant, std::string_view platform,
                                         std::string_view name);

/// The one library that has a name. Throws NB_NO_LIBRARY or NB_AMBIGUOUS.
std::size_t find_library(const Variant& variant, std::string_view platform, std::string_view name);

/// Finds any file by its exact name, else a library as above.
std::size_t find_file(const Variant& variant, std::string_view platform, std::string_view name);

}  // namespace nb
