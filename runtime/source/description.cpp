#include "source/description.hpp"

#include <algorithm>

#include "os/host.hpp"
#include "source/find_manifest.hpp"

namespace nb {
namespace {

bool has_files_on_demand(const Manifest& manifest) {
  return std::any_of(manifest.variants.begin(), manifest.variants.end(),
                     [](const Variant& variant) {
                       return std::any_of(variant.files.begin(), variant.files.end(),
                                          [](const File& file) { return file.on_demand; });
                     });
}

}  // namespace

Description describe(Source& source, const Settings& settings) {
  const Location location{settings.name.empty() ? only_bundle_in(source) : settings.name,
                          std::string(os::platform())};
  return with_bundle_name(location, [&] {
    if (!is_valid_name(location.bundle)) {
      throw Error(NB_INVALID_ARGUMENT, "a bundle's name has " + std::string(name_rule));
    }
    auto [manifest, text] = read_manifest(source, location, settings.trusted_keys);
    if (settings.version && *settings.version != manifest.version) {
      throw Error(NB_WRONG_VERSION, "its version is " + in_quotes(manifest.version) + ", not " +
                                        in_quotes(*settings.version) +
                                        detail("source", source.description()));
    }
    if (has_files_on_demand(manifest)) {
      source.keep_open();
    }
    source.remember_manifest(location.manifest(), text);
    return Description{location, std::move(manifest)};
  });
}

}  // namespace nb
