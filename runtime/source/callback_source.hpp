#pragma once

#include <nativebundle/nativebundle.h>

#include <memory>

#include "source/source.hpp"

namespace nb {

/// The entries that a caller of the C ABI serves.
std::unique_ptr<Source> callback_source(const nb_source& callbacks);

}  // namespace nb
