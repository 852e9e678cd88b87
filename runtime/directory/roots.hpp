// Choosing where a private directory goes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "directory/directory.hpp"
#include "settings.hpp"

namespace nb {

/// The roots to try, best first.
std::vector<std::string> roots_for(const Settings& settings);

/// Makes a private directory under the first root that can take `bytes` of libraries, and has
/// `fill` write them. If that throws os::FileError, the next root is tried. Throws NB_NO_ROOT.
std::unique_ptr<Directory> fill_private_directory(
    const std::vector<std::string>& roots, std::uint64_t bytes,
    const std::function<void(const std::string& directory)>& fill, const Log& log);

}  // namespace nb
