#pragma once

#include <cstddef>
#include <vector>

#include "load/elf/survey.hpp"

namespace nb {

/// Reports each library in the global scope whose definitions would be used in place of those of
/// `files`, which are about to be loaded. No way of loading beats that scope.
void report_global_definitions(const Site& site, Survey& survey,
                               const std::vector<std::size_t>& files);

}  // namespace nb
