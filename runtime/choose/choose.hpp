// Deciding which variant to use. What the host can run is asked through a callback.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "format/manifest.hpp"

namespace nb {

struct PassedOver {
  std::string variant;
  std::string reason;
};

struct Choice {
  std::size_t variant = 0;
  std::vector<PassedOver> passed_over;
};

/// Says why this host cannot run a variant, if it cannot.
using Obstacle = std::function<std::optional<std::string>(const Variant&)>;

/// The first variant with no obstacle; later ones are not asked about. `forced` is the variant
/// setting, and a variant that it names must still be able to run. Throws NB_NO_VARIANT.
Choice choose_variant(const Manifest& manifest, std::string_view forced, const Obstacle& obstacle);

/// The error for a name that none of the variants has.
Error no_such_variant(const Manifest& manifest, std::string_view name, const std::string& fix);

/// Why the CPU or the GPU falls short of `requirements`, if either does.
std::optional<std::string> unmet_requirement(const Requirements& requirements);

}  // namespace nb
