// Running a bundled library beside another of its name. glibc still takes the other for the import,
// but a stub that lists ours first gives ours every symbol. These are the ways in which that can
// fail.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "load/elf/survey.hpp"
#include "load/linker.hpp"

namespace nb {

/// glibc does not know that our importers need our copy, and starts later libraries first. So each
/// library that has a rival moves behind all that depend on it.
Scope in_start_up_order(Scope scope, const Choices& choices);

/// The first reason why `scope` would not behave as it does with no rivals.
std::optional<Hindrance> hindrance_in(const Site& site, Survey& survey, const Scope& scope,
                                      const Choices& choices);

/// What a lookup through a stub for `scope` would find only in the rivals at its end.
std::vector<std::string> symbols_only_rivals_have(Survey& survey, const Scope& scope,
                                                  const Choices& choices);

}  // namespace nb
