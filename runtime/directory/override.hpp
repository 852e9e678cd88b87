// A folder of the user's in place of a bundle's files. It is only ever read.
#pragma once

#include <string>

#include "format/manifest.hpp"
#include "settings.hpp"

namespace nb {

/// The folder that the settings name for `bundle`, or null. Throws NB_UNTRUSTED if there are
/// trusted keys too.
const std::string* override_for(const std::string& bundle, const Settings& settings);

/// Checks that `folder` has the variant's libraries, warns, and returns its real path. The contents
/// of the variant's files become those in the folder, so that no loaded copy of a packed library
/// passes for the same as its replacement.
std::string adopt_override(const std::string& folder, const std::string& bundle, Variant& variant,
                           const Log& log);

}  // namespace nb
