#pragma once

#include <string>
#include <vector>

#include "plan/archives.hpp"
#include "plan/inputs.hpp"
#include "plan/plan.hpp"
#include "plan/search.hpp"

namespace nb::pack {

/// Lines for a variant's summary: the libraries that the build machine added to what the user
/// named, and which files need the newest glibc.
std::string provenance_text(const Plan& plan, const std::vector<Input>& inputs,
                            const Search& search, const OpenArchives& archives);

}  // namespace nb::pack
