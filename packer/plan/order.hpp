#pragma once

#include <cstddef>
#include <vector>

#include "plan/plan.hpp"

namespace nb::pack {

/// Groups the files so that each group follows all that it needs. A group of more than one is a
/// cycle. The result depends on the files' names, and not on their present order.
std::vector<std::vector<std::size_t>> load_groups(const Variant& variant);

/// Puts a plan's files in load order, data last, and sorts whatever else is a set.
/// It must have no aliases yet.
void put_in_load_order(Plan& plan);

/// Adds to the entries each library that nothing else would load: those from a folder that no other
/// one needs, and one from each cycle that nothing needs.
void choose_entries(Variant& variant);

}  // namespace nb::pack
