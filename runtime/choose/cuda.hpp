#pragma once

#include <optional>
#include <string>

namespace nb {

/// Why code built for this CUDA version cannot run here, if it cannot. This starts the driver,
/// which takes a tenth of a second, so it is asked only for a variant that requires CUDA.
std::optional<std::string> cuda_obstacle(const std::string& version);

}  // namespace nb
