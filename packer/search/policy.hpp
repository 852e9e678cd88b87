// The rules that say which libraries the user's system provides. A bundle requires those instead of
// packing them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/names.hpp"
#include "binary/binary.hpp"

namespace nb::pack {

/// Who supplies a library on the user's machine.
enum class Provider {
  nobody,  ///< It must be packed.
  libc,    ///< The C library and its parts.
  os,      ///< Part of every Windows or macOS.
  /// Part of the OS too, but if the inputs come with their own copy, that copy is packed.
  os_unless_shipped,
  baseline,     ///< On nearly every Linux.
  cxx_runtime,  ///< On nearly every Linux, and already loaded in a JVM or in .NET.
  libc_extra,   ///< Built with glibc, but absent from a plain RHEL or Alpine.
  visual_cpp,   ///< Installed separately on Windows.
  jvm,
  gpu_driver,
};

Provider provider_of(const std::string& import, std::string_view platform);

/// Returns whether a plain Windows installation has this DLL. `name` is lower case, with no ".dll".
bool comes_with_windows(const std::string& name);

/// Returns whether such a library is packed after all when the inputs come with their own copy.
inline bool may_be_shipped(Provider provider) {
  return provider == Provider::os_unless_shipped || provider == Provider::cxx_runtime ||
         provider == Provider::libc_extra || provider == Provider::visual_cpp;
}

/// Recognises libstdc++, libc++, libgcc_s, libgomp and the Visual C++ runtime. A newer copy of one
/// can replace an older, and two copies can run side by side.
bool is_compiler_runtime(const std::string& import, std::string_view platform);

/// Recognises OpenMP and MPI runtimes, which abort or misbehave if a process has two copies.
bool is_once_per_process(const std::string& import, std::string_view platform);

/// Recognises the graphics and sound stack, whose version must match the user's drivers.
bool is_graphics_or_sound_library(const std::string& import, std::string_view platform);

/// Recognises libraries such as OpenSSL, which read certificates, configuration or modules from
/// places that differ between distributions, and the libraries that share objects with those.
bool is_distribution_specific(const std::string& import, std::string_view platform);

/// Recognises the parts of the Visual C++ runtime that only a Debug build imports.
bool is_debug_runtime(const std::string& import, std::string_view platform);

/// Returns whether a run path is absolute and outside the standard library folders, such as
/// /usr/lib. Such a folder is unlikely to exist on the user's machine.
bool is_build_machine_folder(const std::string& run_path);

/// The folder in which macOS has the Swift runtime.
inline constexpr std::string_view swift_folder = "/usr/lib/swift";
/// Returns whether `swift_folder` is one of the binary's run paths.
bool searches_swift_folder(const Binary& binary);

/// Returns whether one of the globs matches a path or its file name. Windows ignores case.
bool matches_any(const std::vector<std::string>& globs, const std::string& import,
                 std::string_view platform);

}  // namespace nb::pack
