#include <algorithm>
#include <deque>
#include <iostream>
#include <map>

#include "base/text.hpp"
#include "commands/commands.hpp"
#include "read/archive.hpp"
#include "source/find_manifest.hpp"
#include "write/describe.hpp"
#include "write/manifest_json.hpp"
#include "write/output.hpp"

namespace nb::pack {
namespace {

/// One input's manifest for a location.
struct Part {
  const Archive* archive;
  Manifest manifest;
};

Manifest merged_manifest(const Location& location, const std::vector<Part>& parts,
                         Diagnostics& diagnostics) {
  Manifest merged = parts.front().manifest;
  merged.variants.clear();
  std::map<std::string, std::pair<const Part*, const Variant*>> first_with_name;
  for (const Part& part : parts) {
    for (const Variant& variant : part.manifest.variants) {
      const auto [known, is_new] = first_with_name.try_emplace(variant.name, &part, &variant);
      if (is_new) {
        merged.variants.push_back(variant);
      } else if (*known->second.second != variant) {
        const Error conflict(
            NB_AMBIGUOUS,
            "its variant " + in_quotes(variant.name) + " conflicts with a different one in " +
                known->second.first->archive->source().description() +
                detail("fix", "name the variants apart in nbpack.toml, or leave one input out"));
        diagnostics.error(part.archive->about(location, conflict).what());
      }
    }
  }
  return merged;
}

/// All platforms of a bundle must be one version, or users would get different ones silently.
void check_versions(const std::map<Location, std::vector<Part>>& all, Diagnostics& diagnostics) {
  std::map<std::string, const Part*> first_of_bundle;
  for (const auto& [location, parts] : all) {
    for (const Part& part : parts) {
      const Part& first = *first_of_bundle.emplace(location.bundle, &part).first->second;
      if (part.manifest.version != first.manifest.version) {
        const Error conflict(NB_WRONG_VERSION,
                             "its version " + in_quotes(part.manifest.version) +
                                 " conflicts with " + in_quotes(first.manifest.version) + " in " +
                                 first.archive->source().description() +
                                 detail("fix", "build every input with the same --version"));
        diagnostics.error(part.archive->about(location, conflict).what());
      }
    }
  }
}

Packed merge_location(const Location& location, const std::vector<Part>& parts,
                      Diagnostics& diagnostics) {
  Packed packed{merged_manifest(location, parts, diagnostics), "", "", {}};
  std::map<std::string, const Archive*> holder;
  bool was_signed = false;
  for (const Part& part : parts) {
    Source& source = part.archive->source();
    const std::string signatures = read_signatures(source, location);
    was_signed = was_signed || !signatures.empty();
    // A manifest that gains nothing keeps its bytes, and so its signatures.
    if (part.manifest == packed.manifest && packed.signatures.empty()) {
      packed.manifest_text = read_manifest_text(source, location);
      packed.signatures = signatures;
    }
    for (const Variant& variant : part.manifest.variants) {
      for (const File& file : variant.files) {
        holder.emplace(file.content.object, part.archive);
      }
    }
  }
  if (packed.manifest_text.empty()) {
    packed.manifest_text = manifest_text(packed.manifest);
  }
  if (was_signed && packed.signatures.empty()) {
    diagnostics.warning(location.bundle + " (" + location.platform +
                        ") has a new manifest, which the old signatures do not cover" +
                        detail("fix", "run nbpack sign on the output"));
  }
  packed.object = [location, holder](const File& file) {
    const Archive* archive = holder.at(file.content.object);
    return Entry{location.object(file.content.object), file.content.packed_size(),
                 [=](const Sink& sink) { archive->copy_object(location, file, sink); }};
  };
  return packed;
}

}  // namespace

void merge(const MergeArguments& arguments) {
  const std::set<std::string> wanted(arguments.platforms.begin(), arguments.platforms.end());
  std::deque<Archive> archives;
  std::map<Location, std::vector<Part>> all;
  std::set<std::string> found;
  for (const Path& path : arguments.bundles) {
    const Archive& archive = archives.emplace_back(path);
    for (const Location& location : archive.locations()) {
      found.insert(location.platform);
      if (wanted.empty() || wanted.contains(location.platform)) {
        all[location].push_back({&archive, archive.manifest(location)});
      }
    }
  }
  Diagnostics diagnostics;
  for (const std::string& platform : wanted) {
    if (!found.contains(platform)) {
      diagnostics.error("no input is for --platform " + platform +
                        detail("found", joined({found.begin(), found.end()})));
    }
  }
  check_versions(all, diagnostics);
  std::vector<Packed> bundles;
  bundles.reserve(all.size());
  for (const auto& [location, parts] : all) {
    bundles.push_back(merge_location(location, parts, diagnostics));
  }
  diagnostics.stop_if_failed();
  write_output(arguments.output, bundles, arguments.description, Staging(arguments.output));
  for (const Packed& bundle : bundles) {
    std::cout << summary(bundle.manifest);
  }
}

}  // namespace nb::pack
