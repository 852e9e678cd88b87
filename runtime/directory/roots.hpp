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

struct RootNeeds {
  std::uint64_t bytes;
  bool execution;
};

/// Makes a private directory under the first root that will do, and has `fill` write into it. If
/// that throws os::FileError, the next root is tried. Each root that fails adds a line for an error
/// to `tried`. Returns null if all do.
std::unique_ptr<Directory> fill_private_directory(
    const std::vector<std::string>& roots, RootNeeds needs,
    const std::function<void(const std::string& directory)>& fill, const Log& log,
    std::string& tried);

}  // namespace nb
