// From the name that a caller asks for to a file of the variant.
#pragma once

#include <cstddef>
#include <string_view>

#include "format/manifest.hpp"

namespace nb {

/// Finds a library by its exact name, else by its name without "lib", ".dll", ".so[.N]" or
/// ".dylib", else by an alias. Throws NB_NO_LIBRARY or NB_AMBIGUOUS.
std::size_t find_library(const Variant& variant, std::string_view platform, std::string_view name);

/// Finds any file by its exact name, else a library as above.
std::size_t find_file(const Variant& variant, std::string_view platform, std::string_view name);

}  // namespace nb
