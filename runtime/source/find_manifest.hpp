// Finds a bundle's manifest in a source, checks its signature, and explains why if there is no
// manifest. Used by the runtime, and by the nbpack commands that read bundles.
#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "format/layout.hpp"
#include "format/manifest.hpp"
#include "source/source.hpp"

namespace nb {

Error no_bundle_in(const Source& source);

/// The name of the one bundle in a source. Throws if there is none, or there are several.
std::string only_bundle_in(Source& source);

/// A validated manifest with the text that it was parsed from. A signature covers that text.
struct StoredManifest {
  Manifest manifest;
  std::string text;
};

/// Reads a manifest, and checks that it was written for `location`. If there are `trusted_keys`,
/// the signature is checked first, so that untrusted text never reaches the parser. If the manifest
/// is absent, the error lists the bundles or platforms that the source has.
StoredManifest read_manifest(Source& source, const Location& location,
                             const std::vector<std::string>& trusted_keys);

/// The manifest's signatures, one after another. Empty if the bundle is not signed.
std::string read_signatures(Source& source, const Location& location);

}  // namespace nb
