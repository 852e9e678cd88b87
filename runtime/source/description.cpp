#include "source/description.hpp"

#include "os/host.hpp"
#include "source/find_manifest.hpp"

namespace nb {

Description describe(Source& source, const Settings& settings) {
  const Location location{settings.name.empty() ? only_bundle_in(source) : settings.name,
                          std::string(os::platform())};
  return about(location, [&] {
    if (!is_valid_name(location.bundle)) {
      throw Error(NB_INVALID_ARGUMENT, "a bundle's name has " + std::string(name_rule));
    }
    Manifest manifest = accept_manifest(read_manifest_text(source, location), source, location,
                                        settings.trusted_keys);
    if (settings.version && *settings.version != manifest.version) {
      throw Error(NB_WRONG_VERSION, "its version is " + in_quotes(manifest.version) + ", not " +
                                        in_quotes(*settings.version) +
                                        detail("source", source.description()));
    }
    return Description{location, std::move(manifest)};
  });
}

}  // namespace nb
