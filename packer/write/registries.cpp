#include "write/registries.hpp"

#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "recipe/package.hpp"

namespace nb::pack {

void check_fit_to_publish(const Path& output, const std::vector<Packed>& bundles,
                          Diagnostics& diagnostics) {
  if (lower_case(text_of(output.extension())) == ".nbundle") {
    return;
  }
  const std::set<std::string> cores{"linux-arm64", "linux-musl-x64", "linux-x64",
                                    "osx-arm64",   "osx-x64",        "win-x64"};
  std::set<std::string> lacking;
  std::uint64_t size = 0;
  for (const Packed& bundle : bundles) {
    if (!cores.contains(bundle.manifest.platform)) {
      lacking.insert(bundle.manifest.platform);
    }
    std::set<std::string> objects;
    for (const Variant& variant : bundle.manifest.variants) {
      for (const File& file : variant.files) {
        size += objects.insert(file.content.object).second ? file.content.packed_size() : 0;
      }
    }
  }
  if (!lacking.empty()) {
    diagnostics.warning("the Java and .NET shims have no core for " +
                        joined({lacking.begin(), lacking.end()}) +
                        detail("risk", "there, they cannot load the bundle") +
                        detail("fix", "keep only the other platforms, with --platform"));
  }
  const bool is_package = is_package_name(output);
  if (const std::uint64_t limit = is_package ? 250'000'000 : 1'000'000'000; size > limit) {
    diagnostics.warning(shown(output) + ": at " + size_text(size) + ", it is past the limit of " +
                        (is_package ? "250 MB of the NuGet gallery" : "1 GB of Maven Central") +
                        detail("fix", "make one for each platform, or give --strip or --level 19"));
  }
}

}  // namespace nb::pack
