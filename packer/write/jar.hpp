#pragma once

#include <string>
#include <vector>

#include "read/entry.hpp"
#include "read/paths.hpp"

namespace nb::pack {

/// The manifest that gives a JAR a valid module name. There is none if the file is not named after
/// its bundle, and the JDK derives that name itself.
std::vector<Entry> jar_entries(const Path& output, const std::string& bundle);

}  // namespace nb::pack
