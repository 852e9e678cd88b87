// The first step of opening: what a bundle says of itself, from its manifest alone.
#pragma once

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/layout.hpp"
#include "format/manifest.hpp"
#include "settings.hpp"
#include "source/source.hpp"

namespace nb {

struct Description {
  Location location;
  Manifest manifest;
};

/// Finds this platform's manifest of the bundle that `settings` name, and checks its signature and
/// version as they ask. Nothing else is read, and nothing is written or loaded.
Description describe(Source& source, const Settings& settings);

/// Runs `action`, and starts the message of any error with the bundle that it is about.
template <typename Action>
auto about(const Location& location, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.code(), "cannot load bundle " + in_quotes(location.bundle) + " (" +
                                  location.platform + "): " + error.what());
  }
}

}  // namespace nb
