// Reads bundles that are already packed, for inspect, verify, extract, merge, embed and sign.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "archive/entry.hpp"
#include "source/find_manifest.hpp"
#include "util/paths.hpp"

namespace nb::pack {

/// An archive or a folder that holds at least one bundle.
class BundleReader {
 public:
  explicit BundleReader(const Path& path);

  [[nodiscard]] Source& source() const { return *source_; }
  [[nodiscard]] const std::vector<Location>& locations() const { return locations_; }

  [[nodiscard]] StoredManifest read(const Location& location,
                                    const std::vector<std::string>& trusted_keys = {}) const;

  /// Passes a file's compressed frames to `sink`. It checks the manifest's hashes of each frame, of
  /// the decompressed file, and of the archive entry (the "object") that stores it.
  void copy_object(const Location& location, const File& file, const Sink& sink) const;

  /// Returns `error` with the archive and the bundle named at the start of its message.
  [[nodiscard]] Error about(const Location& location, const Error& error) const;

 private:
  std::unique_ptr<Source> source_;
  std::vector<Location> locations_;
};

}  // namespace nb::pack
