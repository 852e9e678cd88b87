// What a dlopen of a bare name gets.
#pragma once

#include <cstddef>
#include <vector>

#include "load/elf/survey.hpp"
#include "load/linker.hpp"

namespace nb {

/// For the libraries among `files` that call dlopen: warns of each name of the bundle's that
/// another library has taken, and returns the plug-ins that LD_LIBRARY_PATH would beat.
std::vector<std::size_t> review_bare_names(const Site& site, Survey& survey,
                                           const std::vector<std::size_t>& files,
                                           const Choices& choices);

/// Has the loader know a loaded scope's new libraries by all their names that are not `taken`.
std::optional<Hold> register_names(const Site& site, const Scope& scope, const Choices& choices,
                                   const std::set<std::string>& taken);

}  // namespace nb
