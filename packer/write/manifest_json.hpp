// Writes a Manifest as JSON: as manifest.json for `build` and `merge`, and as the output of
// `inspect --json`. runtime/format/parse_manifest.cpp is the reader.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "credit/credits.hpp"
#include "format/manifest.hpp"

namespace nb::pack {

/// Returns the text of manifest.json. Throws if the runtime would refuse it.
std::string manifest_text(const Manifest& manifest);

/// Returns the first key in `text` that would be lost if `manifest`, which was parsed from that
/// text, were written again. Returns "" if there is none.
std::string first_unknown_key(const std::string& text, const Manifest& manifest);

/// A manifest that was read from an archive, with its number of signatures and its licence data.
struct Found {
  Manifest manifest;
  std::size_t signatures = 0;
  Credits credits;
};

/// Returns what `inspect --json` prints. Unlike a manifest, it keeps empty and false values, and
/// omits the loader's details, such as frames, patches, private names and ELF summaries.
std::string inspection_json(const std::vector<Found>& bundles);

}  // namespace nb::pack
