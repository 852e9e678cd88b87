#pragma once

#include <functional>
#include <string>

#include "load/site.hpp"
#include "os/handle.hpp"
#include "os/linux/stub.hpp"

namespace nb {

/// Puts the bundle's directory in place of the $ORIGIN that each part of `stub`'s run path starts
/// with, and puts the stub where `use` can load it. The file is gone afterwards, unless it lies in
/// memory, behind the handle that is returned. Throws NB_NO_ROOT if there is no place for it.
os::Handle with_stub_file(const Site& site, os::Stub stub,
                          const std::function<void(const std::string& path)>& use);

}  // namespace nb
