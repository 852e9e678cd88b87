#include "write/recognize.hpp"

#include <map>
#include <set>

#include "archive/zip_members.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "credit/credits.hpp"
#include "source/archives.hpp"
#include "util/whole_file.hpp"
#include "write/jar.hpp"
#include "write/nupkg.hpp"

namespace nb::pack {
namespace {

/// Throws if one of `entries` belongs neither to a bundle in `source` nor to its licences.
void require_only_bundles(Source& source, const std::vector<std::string>& entries,
                          const Path& output) {
  std::map<Location, std::set<std::string>> licences;
  const auto belongs_to_a_bundle = [&](const std::string& entry) {
    const std::vector<std::string> parts = split(entry, '/');
    // A bundle's entries are META-INF/<nativebundle or licenses>/<bundle>/<platform>/<file>.
    if (parts.size() < 5) {
      return false;
    }
    const Location location{parts[2], parts[3]};
    if (entry.starts_with(Credits::folder(location))) {
      const auto [known, is_new] = licences.try_emplace(location);
      if (is_new) {
        known->second = Credits::read(source, location).entries;
      }
      return known->second.contains(entry);
    }
    const std::string hash = parts[4].substr(0, parts[4].find('.'));
    return entry == location.manifest() || entry == location.signatures() ||
           (is_hex(hash, 64) && entry == location.object(hash));
  };
  for (const std::string& entry : entries) {
    if (!entry.ends_with('/') && !belongs_to_a_bundle(entry)) {
      throw Error(NB_IO, "cannot replace " + shown(output) + ": it also holds " + printable(entry) +
                             ", which nbpack did not write" +
                             detail("fix", "give the output another name, or remove it first"));
    }
  }
}

bool is_earlier_archive(const Path& output) {
  if (!has_zip_directory(output)) {
    return false;
  }
  const std::unique_ptr<Source> zip = zip_file_source(text_of(output));
  std::vector<std::string> entries = *zip->entries();
  const std::set<std::string> of_package = own_package_entries(*zip);
  std::erase_if(entries, [&](const std::string& entry) {
    return of_package.contains(entry) || is_own_jar_entry(*zip, entry);
  });
  require_only_bundles(*zip, entries, output);
  if (read_start(output, 2) != "PK") {
    throw Error(NB_IO, "cannot replace " + shown(output) +
                           ": what comes before its first entry would be lost" +
                           detail("fix", "give the output another name, or remove it first"));
  }
  return true;
}

void require_earlier_folder(const Path& output, const std::string& part) {
  std::vector<std::string> entries;
  for (const auto& file : std::filesystem::recursive_directory_iterator(output / part)) {
    if (file.is_symlink() || !file.is_directory()) {
      entries.push_back(part + '/' + text_of(file.path().lexically_relative(output / part)));
    }
  }
  require_only_bundles(*folder_source(text_of(output)), entries, output / part);
}

}  // namespace

bool is_earlier_output(OutputKind kind, const Path& output, const std::string& part) {
  const auto start = [&] { return read_start(output, 8192); };
  switch (kind) {
    case OutputKind::archive:
      return is_earlier_archive(output);
    case OutputKind::bundle_folder:
      require_earlier_folder(output, part);
      return true;
    case OutputKind::signed_file:
      return true;
    case OutputKind::object:
      return start().find(".rdata") == 20;  // The first section name follows COFF's header.
    case OutputKind::sbom:
      return start().starts_with("{\n  \"bomFormat\": \"CycloneDX\"");
    case OutputKind::depfile:
      return split(start(), '\n').front().ends_with(": \\");
    case OutputKind::new_file:
      break;
  }
  return false;
}

}  // namespace nb::pack
