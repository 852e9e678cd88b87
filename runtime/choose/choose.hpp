// Decides which of a bundle's variants to use. Bundle supplies the function that checks the host,
// so the decision itself does not touch the disk.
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

/// A variant that comes before the chosen one in the manifest, and why it was not used.
struct PassedOver {
  std::string variant;
  std::string reason;
};

struct Choice {
  std::size_t variant = 0;
  std::vector<PassedOver> passed_over;
};

/// Why this host cannot run all of a variant.
struct VariantProblem {
  std::string reason;
  bool some_entry_can_run = false;  ///< Not all of its entry libraries are affected.
};

using CheckVariant = std::function<std::optional<VariantProblem>(const Variant&)>;

/// Chooses the first variant that has no problem, and does not check the later ones. If every
/// variant has a problem, it chooses the first in which some entry library can run.
///
/// `forced` is the value of NATIVEBUNDLE_VARIANT. A variant that it names must still pass the
/// check. Throws NB_NO_VARIANT.
Choice choose_variant(const Manifest& manifest, std::string_view forced,
                      const CheckVariant& check_variant);

Error no_such_variant(const Manifest& manifest, std::string_view name, const std::string& fix);

/// Explains which of `requirements` this machine does not meet. Returns nothing if it meets all.
std::optional<std::string> unmet_requirement(const Requirements& requirements);

}  // namespace nb
