// The sources that C and C++ programs and the packer have, and the shims' core does without.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "source/source.hpp"

namespace nb {

std::unique_ptr<Source> zip_file_source(const std::string& path);
/// The bytes must outlive the source.
std::unique_ptr<Source> zip_memory_source(std::span<const std::byte> bytes);
/// A folder that holds META-INF.
std::unique_ptr<Source> folder_source(const std::string& path);

/// A folder or a ZIP file, whichever `path` is.
std::unique_ptr<Source> path_source(const std::string& path);

}  // namespace nb
