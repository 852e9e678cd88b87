#include "write/registries.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "util/unicode.hpp"

namespace nb::pack {
namespace {

/// `built_in` lists the platforms whose cores are inside the shims, and must match
/// cmake/cores.cmake. `added` lists the rest of `all_platforms` in scripts/lib/cross.sh, whose
/// cores are separate artifacts.
constexpr std::string_view built_in =
    " linux-arm64 linux-musl-x64 linux-x64 osx-arm64 osx-x64 win-x64 ";
constexpr std::string_view added =
    " linux-arm linux-musl-arm64 linux-ppc64le linux-riscv64 linux-s390x linux-x86 win-arm64 "
    "win-x86 ";

template <typename Test>
std::vector<std::string> platforms_that(const std::vector<PackedBundle>& bundles, Test test) {
  std::set<std::string> platforms;
  for (const PackedBundle& bundle : bundles) {
    if (test(' ' + bundle.manifest.platform + ' ')) {
      platforms.insert(bundle.manifest.platform);
    }
  }
  return {platforms.begin(), platforms.end()};
}

std::size_t length_in_utf16(const std::string& text) {
  const std::u32string characters = characters_of(text).value_or(U"");
  return characters.size() +
         std::count_if(characters.begin(), characters.end(), [](char32_t c) { return c > 0xffff; });
}

}  // namespace

std::vector<std::string> platforms_with_added_core(const std::vector<PackedBundle>& bundles) {
  return platforms_that(bundles, [](const std::string& word) { return contains(added, word); });
}

void note_added_cores(const Path& output, const std::vector<PackedBundle>& bundles,
                      Diagnostics& diagnostics) {
  const std::vector<std::string> platforms = platforms_with_added_core(bundles);
  if (!platforms.empty() && lower_case(text_of(output.extension())) == ".jar") {
    diagnostics.note(
        "nativebundle.jar does not carry the core for " + joined(platforms) +
        detail("fix", "also depend on org.nativebundle:nativebundle:" NATIVEBUNDLE_VERSION
                      ":core-" +
                          platforms.front() + (platforms.size() > 1 ? ", and so on" : "")));
  }
}

void check_fit_to_publish(const Path& output, const std::vector<PackedBundle>& bundles,
                          const std::optional<Package>& package, Diagnostics& diagnostics) {
  if (lower_case(text_of(output.extension())) == ".nbundle") {
    return;
  }
  const std::vector<std::string> lacking = platforms_that(bundles, [](const std::string& word) {
    return !contains(built_in, word) && !contains(added, word);
  });
  std::uint64_t size = 0;
  for (const PackedBundle& bundle : bundles) {
    size += packed_size(bundle.manifest.variants);
  }
  if (!lacking.empty()) {
    diagnostics.warning("the Java and .NET shims have no core for " + joined(lacking) +
                        detail("risk", "there, they cannot load the bundle") +
                        detail("fix", "keep only the other platforms, with --platform"));
  }
  const std::string too_large = shown(output) + ": at " + size_text(size) + ", it is past ";
  const std::string fix =
      detail("fix", "make one for each platform, or give --strip or --level 19");
  if (package && size > 250'000'000) {
    diagnostics.warning(too_large + "the limit of 250 MB of the NuGet gallery" + fix);
  } else if (size > 1'000'000'000) {
    diagnostics.warning(too_large + "the limit of 1 GB of Maven Central" + fix);
  } else if (!package && size > 80'000'000) {
    // This is only a note, because the quota is on a publisher's average and can be raised.
    diagnostics.note(too_large + "the 80 MB a month that Maven Central allows a free publisher" +
                     detail("fix", "give --strip or --level 19, or ask Central for an exemption"));
  }
  if (package && length_in_utf16(package->description) > 4000) {
    diagnostics.warning(
        shown(output) +
        ": its description is past the limit of 4,000 characters of the NuGet gallery" +
        detail("fix", "shorten it"));
  }
}

}  // namespace nb::pack
