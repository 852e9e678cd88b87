// From a source to the manifest that this process should follow.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "format/layout.hpp"
#include "format/manifest.hpp"
#include "source/source.hpp"

namespace nb {

/// The error for a source that has no manifest at all.
Error no_bundle_in(const Source& source);

/// The name of the one bundle in a source. Throws if there is none, or there are several.
std::string only_bundle_in(Source& source);

/// A manifest's bytes. If it is absent, the error says what the source has instead.
std::string read_manifest_text(Source& source, const Location& location);

/// Parses a manifest's text, which must describe `location`. With `trusted_keys`, one of them
/// must have signed it, and it is not parsed otherwise.
Manifest accept_manifest(std::string_view text, Source& source, const Location& location,
                         const std::vector<std::string>& trusted_keys);

/// The run of signatures beside a manifest; empty if it is unsigned.
std::string read_signatures(Source& source, const Location& location);

}  // namespace nb
