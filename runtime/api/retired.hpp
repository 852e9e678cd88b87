// Bundles whose last handle is gone. Code that was loaded may still be running, so such a bundle is
// kept until exit. The next open of the same one takes it over, or they would pile up.
#pragma once

#include <memory>

#include "bundle.hpp"

namespace nb {

/// The deleter of every bundle that is handed out.
void retire(Bundle* bundle) noexcept;

/// A retired bundle that has taken the place of `fresh`, or null.
std::shared_ptr<Bundle> revive(const Bundle& fresh, Source& source);

}  // namespace nb
