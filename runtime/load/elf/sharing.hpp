// What the symbols and strings of an equal library say against sharing it.
#pragma once

#include <cstddef>
#include <vector>

#include "load/elf/survey.hpp"

namespace nb {

/// See Linker::object_to_sharing.
void object_to_sharing(const Site& site, Survey& survey, const std::vector<std::size_t>& files,
                       Choices& choices);

}  // namespace nb
