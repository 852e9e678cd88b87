// JNA and FFM ask the OS loader for libx.so, where a bundle often has only libx.so.1.
#pragma once

#include <nativebundle/nativebundle.h>

#include <optional>
#include <string>
#include <vector>

#include "os/library.hpp"

namespace nb::jni {

/// Has the loader know a loaded library, or the entries for null, by its name without a version
/// too, as a development package's link would. That name then serves every importer in the process,
/// so dependencies get none, and names in `jdk_folders` are left free. This takes glibc, and for a
/// moment a directory under the roots of `options`, or else a file in memory.
/// What it returns must stay as long as the bundle: when a stub goes, glibc forgets the indirect
/// imports of the libraries that it listed.
std::vector<os::Library> add_plain_names(const nb_bundle* bundle, const char* library,
                                         const nb_options& options,
                                         const std::vector<std::string>& jdk_folders);

}  // namespace nb::jni
