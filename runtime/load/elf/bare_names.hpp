// What a dlopen of a bare name gets.
#pragma once

#include <cstddef>
#include <vector>

#include "load/elf/survey.hpp"

namespace nb {

/// For the libraries among `files` that call dlopen: warns of each name of the bundle's that
/// another library has taken, and returns the files whose names LD_LIBRARY_PATH would take.
std::vector<std::size_t> review_bare_names(const Site& site, Survey& survey,
                                           const std::vector<std::size_t>& files,
                                           const Choices& choices);

/// Has the loader know a loaded scope's new libraries by all their names, where those are free.
void register_names(const Site& site, const Scope& scope);

}  // namespace nb
