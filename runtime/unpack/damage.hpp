#pragma once

#include "base/error.hpp"
#include "unpack/object.hpp"

namespace nb {

/// The full error for a bad object. It reads the entry again, to look for the marks that a build
/// tool leaves when it takes a binary resource for text.
Error explain_damage(Source& source, const Location& location, const BadObject& damage);

}  // namespace nb
