// Deciding between the host's copy of a library and the one that is packed as a fallback.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "format/manifest.hpp"

namespace nb {

/// What the host has under a library's name.
struct HostCopy {
  std::string path;     ///< Empty if it has none that loads.
  bool serves = false;  ///< It has all that the terms ask for.
};

using AskHost = std::function<HostCopy(const std::string& name, const Terms& terms)>;

/// The variant as it will lie in a directory. Where the host's copy serves, importers need it from
/// the system. Where it is too old, ours goes by its private name. This is pure.
Variant with_fallbacks_decided(const Variant& variant, const AskHost& ask);

/// The same, for this process. `search` is as for SystemLibraries.
Variant for_this_host(const Variant& variant, const std::vector<std::string>& search,
                      const Log& log);

bool has_fallbacks(const Variant& variant);

}  // namespace nb
