// nbpack merge: combines the bundles of several archives, or picks platforms from them. It copies
// files without recompressing them. A `Location` identifies one bundle on one platform.
#include <algorithm>
#include <deque>
#include <iostream>
#include <map>

#include "archive/bundle_reader.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "source/find_manifest.hpp"
#include "util/glob.hpp"
#include "write/bundles.hpp"
#include "write/describe.hpp"
#include "write/manifest_json.hpp"
#include "write/nupkg.hpp"
#include "write/registries.hpp"
#include "write/sbom.hpp"

namespace nb::pack {
namespace {

/// One input archive's manifest for a location.
struct MergePart {
  const BundleReader* archive;
  Manifest manifest;
  std::string text;
  std::string signatures;

  [[nodiscard]] std::string input_name() const { return archive->source().description(); }

  void report(const std::string& problem, Diagnostics& diagnostics) const {
    const Error error(NB_INVALID_ARGUMENT, problem);
    diagnostics.error(archive->about({manifest.name, manifest.platform}, error).what());
  }
};

/// Collects the variants of all inputs. Variants with the same name must be equal.
std::vector<Variant> merged_variants(const std::vector<MergePart>& parts,
                                     Diagnostics& diagnostics) {
  std::vector<Variant> merged;
  std::map<std::string, std::pair<const MergePart*, const Variant*>> first_with_name;
  for (const MergePart& part : parts) {
    for (const Variant& variant : part.manifest.variants) {
      const auto [known, is_new] = first_with_name.try_emplace(variant.name, &part, &variant);
      if (is_new) {
        merged.push_back(variant);
      } else if (*known->second.second != variant) {
        part.report(
            "its variant " + in_quotes(variant.name) + " conflicts with a different one in " +
                known->second.first->input_name() +
                detail("fix", "name the variants apart in nbpack.toml, or leave one input out"),
            diagnostics);
      }
    }
  }
  return merged;
}

/// Requires the same version on all platforms of a bundle. Otherwise the version that a user gets
/// would silently depend on their platform.
void check_versions(const std::map<Location, std::vector<MergePart>>& all,
                    Diagnostics& diagnostics) {
  std::map<std::string, const MergePart*> first_of_bundle;
  for (const auto& [location, parts] : all) {
    for (const MergePart& part : parts) {
      const MergePart& first = *first_of_bundle.emplace(location.bundle, &part).first->second;
      if (part.manifest.version != first.manifest.version) {
        part.report("its version " + in_quotes(part.manifest.version) + " conflicts with " +
                        in_quotes(first.manifest.version) + " in " + first.input_name() +
                        detail("fix", "build every input with the same --version"),
                    diagnostics);
      }
    }
  }
}

/// Sets the bundle's manifest. If an input already has all the variants, its manifest keeps its
/// format and its exact bytes, so that its signatures stay valid.
void merge_manifests(const std::vector<MergePart>& parts, PackedBundle& packed,
                     Diagnostics& diagnostics) {
  const std::vector<Variant> variants = merged_variants(parts, diagnostics);
  for (const MergePart& part : parts) {
    if (part.manifest.variants == variants && packed.signatures.empty()) {
      packed.manifest = part.manifest;
      packed.manifest_text = part.text;
      packed.signatures = part.signatures;
    }
  }
  if (!packed.manifest_text.empty()) {
    return;
  }
  for (const MergePart& part : parts) {
    if (const std::string key = first_unknown_key(part.text, part.manifest); !key.empty()) {
      part.report("its manifest has the key " + in_quotes(key) + ", which merging would lose" +
                      detail("fix", "merge with the nbpack that packed it"),
                  diagnostics);
    }
  }
  const Manifest& first = parts.front().manifest;
  packed.manifest = {first.name, first.version, first.platform, variants};
  packed.manifest_text = manifest_text(packed.manifest);
}

/// Adds the signatures of every input that has the same manifest text as the bundle.
void merge_signatures(const std::vector<MergePart>& parts, PackedBundle& packed,
                      Diagnostics& diagnostics) {
  for (const MergePart& part : parts) {
    if (part.text == packed.manifest_text) {
      if (!add_signatures(packed.signatures, part.signatures)) {
        part.report("its signatures would pass the limit of 64", diagnostics);
      }
    } else if (!part.signatures.empty()) {
      diagnostics.warning(part.manifest.name + " (" + part.manifest.platform +
                          ") has a new manifest, which the signatures in " + part.input_name() +
                          " do not cover" + detail("fix", "run nbpack sign on the output"));
    }
  }
}

PackedBundle merge_location(const Location& location, const std::vector<MergePart>& parts,
                            Diagnostics& diagnostics) {
  PackedBundle packed;
  merge_manifests(parts, packed, diagnostics);
  merge_signatures(parts, packed, diagnostics);
  std::map<std::string, const BundleReader*> holder;
  for (const MergePart& part : parts) {
    const StoredCredits stored = Credits::read(part.archive->source(), location);
    packed.credits.add(stored.credits);
    for (const std::string& problem : stored.problems) {
      diagnostics.error(problem + detail("risk", "the output would lack a licence") +
                        detail("fix", "get a whole copy of that input"));
    }
    for (const File* file : distinct_files(part.manifest.variants)) {
      holder.emplace(file->content.object, part.archive);
    }
  }
  packed.object = [location, holder](const File& file) {
    const BundleReader* archive = holder.at(file.content.object);
    return Entry{location.object(file.content.object), file.content.packed_size(),
                 [=](const Sink& sink) { archive->copy_object(location, file, sink); }};
  };
  return packed;
}

/// Describes the output if it is a NuGet package. The package takes its bundles' version, or if
/// those differ, the one in the output's file name. See MergeInputs for `edited`.
std::optional<Package> package_for(const MergeArguments& arguments,
                                   const std::vector<PackedBundle>& bundles,
                                   const BundleReader* edited) {
  if (!is_package_name(arguments.output)) {
    return std::nullopt;
  }
  const std::string& version = bundles.front().manifest.version;
  const bool agree = std::all_of(bundles.begin(), bundles.end(), [&](const PackedBundle& bundle) {
    return bundle.manifest.version == version;
  });
  const std::string description = arguments.description.empty() && edited != nullptr
                                      ? own_package_description(edited->source())
                                      : arguments.description;
  Package package = describe_package(arguments.output, agree ? version : "", description);
  if (!agree && !package.version_in_file_name) {
    throw UsageError("the bundles differ in version, so the package's must be given" +
                     detail("fix", "name the output like " + package.id + ".1.2.0.nupkg"));
  }
  return package;
}

/// Adds the paths that merge reads for one input. In a folder, it reads only bundles and licences.
void add_files_of(const Path& bundle, std::set<Path>& inputs) {
  inputs.insert(bundle);
  for (const Path& folder : {bundle / entry_root, bundle / "META-INF/licenses"}) {
    for (const Path& file : is_folder(folder) ? files_below(folder) : std::vector<Path>()) {
      inputs.insert(file);
    }
  }
}

/// The opened input archives, and the manifests in them that are for the wanted platforms.
struct MergeInputs {
  explicit MergeInputs(const MergeArguments& arguments) {
    const std::set<std::string> wanted(arguments.platforms.begin(), arguments.platforms.end());
    for (const Path& path : with_globs_expanded(arguments.bundles)) {
      const BundleReader& archive = archives.emplace_back(path);
      edited = os::same_file(text_of(path), text_of(arguments.output)) ? &archive : edited;
      add_files_of(path, paths);
      for (const Location& location : archive.locations()) {
        platforms.insert(location.platform);
        if (wanted.empty() || wanted.contains(location.platform)) {
          StoredManifest stored = archive.read(location);
          parts[location].push_back({&archive, std::move(stored.manifest), std::move(stored.text),
                                     read_signatures(archive.source(), location)});
        }
      }
    }
  }

  std::deque<BundleReader> archives;
  const BundleReader* edited = nullptr;  ///< The input that is also the output, if there is one.
  std::set<Path> paths;
  std::set<std::string> platforms;
  std::map<Location, std::vector<MergePart>> parts;
};

}  // namespace

void merge(const MergeArguments& arguments) {
  Outputs outputs;
  outputs.lock(arguments.output);
  MergeInputs inputs(arguments);
  Diagnostics diagnostics;
  require_platforms(arguments.platforms, inputs.platforms, diagnostics);
  check_versions(inputs.parts, diagnostics);
  std::vector<PackedBundle> bundles;
  bundles.reserve(inputs.parts.size());
  std::set<Location> locations;
  for (const auto& [location, parts] : inputs.parts) {
    bundles.push_back(merge_location(location, parts, diagnostics));
    locations.insert(location);
  }
  diagnostics.stop_if_failed();
  outputs.protect(inputs.paths);
  claim_bundles(outputs, arguments.output, locations,
                inputs.edited != nullptr ? Access::edit : Access::replace);
  if (!arguments.sbom.empty()) {
    outputs.claim(OutputKind::sbom, arguments.sbom);
    outputs.write_text(arguments.sbom, sbom_text(bundles));
  }
  const std::optional<Package> package = package_for(arguments, bundles, inputs.edited);
  check_fit_to_publish(arguments.output, bundles, package, diagnostics);
  stage_bundles(outputs, arguments.output, bundles, package);
  inputs.archives.clear();  // Windows does not replace a file that is open.
  outputs.commit();
  if (package) {
    note_if_hidden_from_folder_feeds(arguments.output, *package, diagnostics);
  }
  for (const PackedBundle& bundle : bundles) {
    std::cout << summary(bundle.manifest);
  }
}

}  // namespace nb::pack
