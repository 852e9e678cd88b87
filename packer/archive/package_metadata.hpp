// The licences and package descriptions inside an input archive. They are collected while it is
// unpacked, and credit/ reads them for the bundle's notices and its SBOM.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace nb::pack {

/// The content of each licence or package description, by its path in the archive.
using PackageMetadata = std::map<std::string, std::string>;

/// A larger file is no package description. A licence may be larger, as Chromium's is.
inline constexpr std::uint64_t max_description_bytes = 4U << 20U;
/// The limit for all the metadata of one archive, since they are kept in memory.
inline constexpr std::uint64_t max_metadata_bytes = 64U << 20U;

/// Returns whether a path is named like a licence or a notice, or lies in a folder of those.
bool is_named_like_a_licence(std::string_view path);

/// Returns whether a path is a licence, or the metadata of a JAR, a NuGet package or a wheel.
/// It is false for hidden files, and for anything in a hidden folder.
bool is_metadata_file(std::string_view path);

}  // namespace nb::pack
