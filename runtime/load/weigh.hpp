// From what is asked for to the choice for each file: it gathers the facts that decide.hpp needs.
#pragma once

#include <cstddef>
#include <vector>

#include "load/decide.hpp"
#include "load/linker.hpp"

namespace nb {

/// Adds to `choices` one for each file that comes with `roots`, reports each rival that will be
/// used, and returns those files in load order. Throws NB_CLASH.
std::vector<std::size_t> weigh(const Site& site, const std::vector<std::size_t>& roots,
                               bool for_jvm, Linker& linker, Choices& choices);

}  // namespace nb
