#include "write/bundles.hpp"

#include <set>

#include "archive/zip_members.hpp"
#include "base/text.hpp"
#include "recipe/recipe.hpp"
#include "source/signature.hpp"
#include "util/whole_file.hpp"
#include "write/jar.hpp"
#include "write/nupkg.hpp"
#include "write/zip.hpp"

namespace nb::pack {
namespace {

/// Lists the entries in the order in which the runtime reads them: each manifest, and then its
/// objects in load order.
std::vector<Entry> entries_of(const std::vector<PackedBundle>& bundles) {
  std::vector<Entry> entries;
  for (const PackedBundle& bundle : bundles) {
    entries.push_back(text_entry(bundle.location().manifest(), bundle.manifest_text));
    if (!bundle.signatures.empty()) {
      entries.push_back(text_entry(bundle.location().signatures(), bundle.signatures));
    }
    for (const File* file : distinct_files(bundle.manifest.variants)) {
      entries.push_back(bundle.object(*file));
    }
  }
  for (const PackedBundle& bundle : bundles) {
    const std::vector<Entry> licences = bundle.credits.entries(bundle.location());
    entries.insert(entries.end(), licences.begin(), licences.end());
  }
  return entries;
}

void write_folder(const Path& folder, const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) {
    write_new_file(folder / entry.name, entry.write);
  }
}

void finish_zip(ZipWriter& zip, const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) {
    zip.add(entry);
  }
  zip.finish();
}

}  // namespace

void claim_bundles(Outputs& outputs, const Path& output, const std::set<Location>& locations,
                   Access access) {
  if (is_archive_name(output)) {
    outputs.claim(OutputKind::archive, output, "", access);
    return;
  }
  for (const Location& location : locations) {
    outputs.claim(OutputKind::bundle_folder, output, location.folder(), access);
    outputs.claim(OutputKind::bundle_folder, output, Credits::folder(location), access);
  }
}

void stage_bundles(Outputs& outputs, const Path& output, const std::vector<PackedBundle>& bundles,
                   const std::optional<Package>& package) {
  if (!is_archive_name(output)) {
    write_folder(outputs.staged(output), entries_of(bundles));
    return;
  }
  std::vector<Entry> entries = package ? package_entries(*package, bundles) : std::vector<Entry>();
  if (lower_case(text_of(output.extension())) == ".jar") {
    entries = jar_entries(output, bundles);
  }
  const std::vector<Entry> contents = entries_of(bundles);
  entries.insert(entries.end(), contents.begin(), contents.end());
  ZipWriter zip(outputs.staged(output));
  finish_zip(zip, entries);
}

bool add_signatures(std::string& signatures, std::string_view more) {
  for (std::size_t at = 0; at < more.size(); at += signature_bytes) {
    const std::string_view signature = more.substr(at, signature_bytes);
    if (!contains(signatures, signature)) {
      signatures += signature;
    }
  }
  return signatures.size() <= most_signatures * signature_bytes;
}

void stage_signature_entries(Outputs& outputs, const Path& output,
                             const std::vector<Entry>& entries) {
  if (is_folder(output)) {
    for (const Entry& entry : entries) {
      outputs.claim(OutputKind::signed_file, output, entry.name, Access::edit);
    }
    write_folder(outputs.staged(output), entries);
    return;
  }
  // A self-executing JAR has a launch script before its first entry, and rewriting would drop it.
  if (read_start(output, 2) != "PK") {
    throw Error(NB_IO, "cannot rewrite " + shown(output) +
                           ": what comes before its first entry would be lost" +
                           detail("fix", "sign the bundle before it goes into this archive"));
  }
  outputs.claim(OutputKind::signed_file, output, "", Access::edit);
  std::set<std::string_view> replaced;
  for (const Entry& entry : entries) {
    replaced.insert(entry.name);
  }
  ZipWriter zip(outputs.staged(output));
  for_each_zip_entry(output, [&](const Entry& old) {
    if (!replaced.contains(old.name)) {
      zip.add(old);
    }
  });
  finish_zip(zip, entries);
}

}  // namespace nb::pack
