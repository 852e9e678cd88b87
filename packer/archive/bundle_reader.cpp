#include "archive/bundle_reader.hpp"

#include "base/text.hpp"
#include "source/archives.hpp"
#include "unpack/damage.hpp"
#include "unpack/frame_decoder.hpp"
#include "unpack/object.hpp"

namespace nb::pack {

BundleReader::BundleReader(const Path& path)
    : source_(path_source(text_of(path))), locations_(locations_in(*source_->entries())) {
  if (locations_.empty()) {
    throw no_bundle_in(*source_);
  }
}

StoredManifest BundleReader::read(const Location& location,
                                  const std::vector<std::string>& trusted_keys) const {
  try {
    return read_manifest(*source_, location, trusted_keys);
  } catch (const Error& error) {
    throw about(location, error);
  }
}

void BundleReader::copy_object(const Location& location, const File& file, const Sink& sink) const {
  try {
    ObjectReader reader(*source_, location, file);
    FrameDecoder decoder;
    Buffer buffer;
    Sha256 content_hash;
    Sha256 entry_hash;
    for (const Frame& frame : file.content.frames) {
      const std::span<const std::byte> packed = reader.read(frame, buffer);
      decoder.decode(file, frame, packed, [&](auto content) { content_hash.add(content); });
      decoder.flush();  // the whole file's hash needs the frames in order
      entry_hash.add(packed);
      sink(packed);
    }
    reader.finish();
    if (to_hex(content_hash.finish()) != file.content.sha256) {
      throw BadObject(file, "its whole content does not match its SHA-256 hash");
    }
    if (to_hex(entry_hash.finish()) != file.content.object) {
      throw BadObject(file, "its entry does not match the hash in its name");
    }
  } catch (const BadObject& damage) {
    throw about(location, explain_damage(*source_, location, damage));
  }
}

Error BundleReader::about(const Location& location, const Error& error) const {
  return {error.code(), source_->description() + ": bundle " + in_quotes(location.bundle) + " (" +
                            location.platform + "): " + error.what()};
}

}  // namespace nb::pack
