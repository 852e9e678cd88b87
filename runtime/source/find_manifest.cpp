#include "source/find_manifest.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/platform.hpp"
#include "source/signature.hpp"

namespace nb {
namespace {

std::vector<std::string> bundles_in(const Source& source) {
  std::vector<std::string> names;
  if (source.entries() != nullptr) {
    for (const Location& location : locations_in(*source.entries())) {
      if (names.empty() || names.back() != location.bundle) {
        names.push_back(location.bundle);
      }
    }
  }
  return names;
}

/// If the source cannot list its entries, each known platform is tried in turn.
std::vector<std::string> platforms_in(Source& source, const std::string& bundle) {
  std::vector<std::string> platforms;
  if (source.entries() != nullptr) {
    for (const Location& location : locations_in(*source.entries())) {
      if (location.bundle == bundle) {
        platforms.push_back(location.platform);
      }
    }
    return platforms;
  }
  for (const std::string& platform : known_platforms()) {
    if (source.open(Location{bundle, platform}.manifest())) {
      platforms.push_back(platform);
    }
  }
  return platforms;
}

[[noreturn]] void throw_missing_manifest(Source& source, const Location& location) {
  const std::vector<std::string> platforms = platforms_in(source, location.bundle);
  if (platforms.empty()) {
    const std::vector<std::string> others = bundles_in(source);
    throw Error(NB_NO_BUNDLE, "there is no such bundle in " + source.description() +
                                  detail("searched", location.manifest()) +
                                  (others.empty() ? "" : detail("it has", joined(others))));
  }
  std::string message = "it has no libraries for " + location.platform +
                        detail("it has", joined(platforms)) +
                        detail("source", source.description());
  for (const std::string& line : near_misses(location.platform, platforms)) {
    message += detail("note", line);
  }
  throw Error(NB_NO_PLATFORM,
              message + detail("fix", "pack libraries built for " + location.platform));
}

void require_signature(Source& source, const Location& location, std::string_view manifest,
                       const std::vector<std::string>& trusted_keys) {
  const std::string signatures = read_signatures(source, location);
  if (is_signed_by(manifest, signatures, trusted_keys)) {
    return;
  }
  throw Error(NB_UNTRUSTED,
              (signatures.empty() ? "it is not signed, and a trusted key's signature is required"
                                  : "no trusted key signed it, or it was changed after signing") +
                  detail("source", source.description()) +
                  detail("fix", "get a copy that its publisher signed with nbpack sign"));
}

}  // namespace

Error no_bundle_in(const Source& source) {
  return {NB_NO_BUNDLE, source.description() + " holds no bundle: there is no manifest under " +
                            std::string(entry_root)};
}

std::string only_bundle_in(Source& source) {
  if (source.entries() == nullptr) {
    throw Error(NB_INVALID_ARGUMENT,
                source.description() + " cannot list its entries, so the bundle must be named");
  }
  const std::vector<std::string> names = bundles_in(source);
  if (names.empty()) {
    throw no_bundle_in(source);
  }
  if (names.size() > 1) {
    throw Error(NB_AMBIGUOUS, source.description() + " holds several bundles: " + joined(names) +
                                  detail("fix", "name the one that you want"));
  }
  return names.front();
}

StoredManifest read_manifest(Source& source, const Location& location,
                             const std::vector<std::string>& trusted_keys) {
  std::optional<std::string> text = source.read_entry(location.manifest(), limits::manifest_bytes);
  if (!text) {
    throw_missing_manifest(source, location);
  }
  if (!trusted_keys.empty()) {
    require_signature(source, location, *text, trusted_keys);
  }
  Manifest manifest = parse_manifest(*text);
  if (manifest.name != location.bundle || manifest.platform != location.platform) {
    throw Error(trusted_keys.empty() ? NB_DAMAGED : NB_UNTRUSTED,
                "its manifest was written for " + in_quotes(manifest.name) + " (" +
                    printable(manifest.platform) + "), and has been renamed or moved" +
                    detail("source", source.description()));
  }
  return {std::move(manifest), std::move(*text)};
}

std::string read_signatures(Source& source, const Location& location) {
  constexpr std::size_t limit = most_signatures * signature_bytes;
  std::string signatures = source.read_entry(location.signatures(), limit).value_or("");
  // An entry that is too long is cut to `limit` + 1 bytes, so it fails this test too.
  if (signatures.size() % signature_bytes != 0) {
    throw Error(NB_UNTRUSTED, location.signatures() + " is not a run of up to 64 signatures");
  }
  return signatures;
}

}  // namespace nb
