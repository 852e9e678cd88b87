#pragma once

#include <string>

#include "source/source.hpp"

namespace nb::pack {

/// Puts the shims' core for `platform` into a prepared cache, so that Java and .NET can start from
/// it without writing anything. It takes the cores in `bundle`, which a fat JAR has, and those of
/// the JAR and the NuGet package that were installed with this nbpack. Returns whether there was
/// one.
bool add_cores_to_cache(const std::string& cache, const std::string& platform, Source& bundle);

}  // namespace nb::pack
