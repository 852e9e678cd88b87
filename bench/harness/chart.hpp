#pragma once

#include <string>
#include <vector>

#include "samples.hpp"

namespace bench {

/// An SVG image of the time to the first call: a panel for each group, with a bar for each case.
std::string draw_chart(const std::vector<Samples>& cases);

}  // namespace bench
