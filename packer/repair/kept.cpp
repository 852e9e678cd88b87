// Finds the files that nbpack must pack byte for byte, which the code calls "kept".
#include <algorithm>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "repair/repair.hpp"
#include "search/policy.hpp"

namespace nb::pack {
namespace {

/// Returns the checksum files against which a library verifies itself: ".hmac" for the FIPS builds
/// of OpenSSL, GnuTLS and libgcrypt, and ".chk" for NSS.
std::vector<Path> checksum_files_of(const Plan& plan, std::size_t file) {
  const Origin& origin = plan.origins[file];
  std::set<Path> found;
  for (const std::string& name : plan.variant.files[file].all_names()) {
    const std::string leaf = leaf_of(name);
    const std::string stem = leaf.substr(0, std::min(leaf.find(".so"), leaf.rfind('.')));
    for (const std::string& checksum : {leaf + ".hmac", '.' + leaf + ".hmac", stem + ".chk"}) {
      if (is_present(origin.found_at.parent_path() / checksum)) {
        found.insert(origin.found_at.parent_path() / checksum);
      } else if (is_present(origin.bytes.path.parent_path() / checksum)) {
        found.insert(origin.bytes.path.parent_path() / checksum);
      }
    }
  }
  return {found.begin(), found.end()};
}

/// OpenSSL 3's FIPS provider checks its bytes against a hash in a configuration file, which can be
/// anywhere.
bool is_fips_provider(const Origin& origin) {
  const std::optional<ElfFacts>& elf = origin.binary->elf;
  return origin.found_at.stem() == "fips" &&
         (!elf || std::ranges::count(elf->defined, "OSSL_provider_init", &ElfSymbol::name) > 0);
}

/// Recognises an NSS module that nbpack added by itself, and that imports a bundled library, such
/// as SQLite, that is not distribution-specific. (NSS, OpenSSL and curl are, and a system copy of
/// one is a fallback, which keeps its name.) If the module were kept, SQLite could not get a
/// private name. NSS verifies its modules only in FIPS mode, so nbpack edits such a module anyway.
bool is_unrequested_nss_module(const Plan& plan, std::size_t file, const Path& checksum) {
  const auto is_foreign = [&](const Need& need) {
    return !is_distribution_specific(need.import, plan.platform);
  };
  return !plan.origins[file].addition.empty() && checksum.extension() == ".chk" &&
         std::ranges::any_of(plan.variant.files[file].needs, is_foreign);
}

}  // namespace

void mark_kept(Plan& plan, Diagnostics& diagnostics) {
  for (std::size_t file = 0; file < plan.size(); ++file) {
    Origin& origin = plan.origins[file];
    const std::vector<Path> checksums = checksum_files_of(plan, file);
    for (const Path& checksum : checksums) {
      const std::string folder = folder_of(plan.variant.files[file].name);
      plan.data.push_back({name_in(folder, text_of(checksum.filename())), checksum});
    }
    if (plan.matches(plan.contents.keep, file)) {
      origin.why_kept = "is under --keep";
    } else if (!checksums.empty() && is_unrequested_nss_module(plan, file, checksums.front())) {
      diagnostics.note(plan.about(file) + "is edited, and so fails its own check in FIPS mode" +
                       detail("fix", "if you need that mode, name it with --keep"));
    } else if (!checksums.empty() || is_fips_provider(origin)) {
      origin.why_kept = "checks its own bytes";
      diagnostics.note(
          plan.about(file) + "checks its own bytes" +
          (checksums.empty() ? "" : " against " + shown(checksums.front().filename())) +
          ", so it is packed as it is");
    }
  }
}

}  // namespace nb::pack
