// nbpack extract: unpacks a bundle into a folder, or fills a cache that the runtime can start from.
#include <iostream>

#include "archive/bundle_reader.hpp"
#include "base/text.hpp"
#include "choose/choose.hpp"
#include "choose/fallbacks.hpp"
#include "commands/commands.hpp"
#include "directory/cache.hpp"
#include "directory/file_store.hpp"
#include "directory/sweep.hpp"
#include "format/file_names.hpp"
#include "host/host.hpp"
#include "os/host.hpp"
#include "source/find_manifest.hpp"
#include "unpack/recheck.hpp"
#include "unpack/unpack.hpp"
#include "write/cached_cores.hpp"
#include "write/outputs.hpp"

namespace nb::pack {
namespace {

/// Without --platform, this picks the bundle's only platform, or this machine's if it has several.
Location location_to_extract(const BundleReader& archive, const ExtractArguments& arguments) {
  Location location{arguments.name.empty() ? only_bundle_in(archive.source()) : arguments.name,
                    arguments.platform};
  std::vector<Location> offered = archive.locations();
  std::erase_if(offered, [&](const Location& other) { return other.bundle != location.bundle; });
  if (location.platform.empty()) {
    location.platform = offered.size() == 1 ? offered.front().platform : os::platform();
  }
  return location;
}

/// Without --variant, a folder gets the first variant. A cache gets all of them, because the
/// machine that uses it may not be this one.
std::vector<const Variant*> variants_to_extract(const Manifest& manifest,
                                                const ExtractArguments& arguments) {
  std::vector<const Variant*> variants;
  for (const Variant& variant : manifest.variants) {
    if (arguments.variant.empty() ? variants.empty() || !arguments.cache.empty()
                                  : variant.name == arguments.variant) {
      variants.push_back(&variant);
    }
  }
  if (variants.empty()) {
    throw no_such_variant(manifest, arguments.variant, "give one of those to --variant");
  }
  return variants;
}

/// Lets Ctrl-C stop the runtime's unpacking code, at its next read.
class InterruptibleSource final : public Source {
 public:
  explicit InterruptibleSource(Source& source) : source_(source) {}

  [[nodiscard]] std::string description() const override { return source_.description(); }
  [[nodiscard]] const std::vector<std::string>* entries() const override {
    return source_.entries();
  }
  bool open(const std::string& entry) override { return source_.open(entry); }
  std::size_t read_some(std::span<std::byte> buffer) override {
    host::stop_if_interrupted();
    return source_.read_some(buffer);
  }

 private:
  Source& source_;
};

Error in_the_way(const Path& path) {
  return {NB_IO, shown(path) + " already exists, and is different" +
                     detail("fix", "remove it, or extract into an empty folder")};
}

/// A file that is already there with the same content is left alone. A different one is an error.
void extract_to_folder(Source& source, const Location& location, const Variant& variant,
                       const Path& output) {
  const std::string final_directory = text_of(normalized(canonical_path(output)));
  Outputs outputs;
  for (const File& file : variant.files) {
    for (const std::string& name : file.all_names()) {
      if (!is_present(output / name)) {
        outputs.claim(OutputKind::new_file, output, name);
      } else if (!find_mismatches({{text_of(output / name), &file.content, final_directory}})
                      .empty()) {
        throw in_the_way(output / name);
      }
    }
  }
  for (const auto& [name, folder] : variant.links) {
    if (!is_present(output / name)) {
      outputs.claim(OutputKind::new_file, output, name);
    } else if (!os::same_file(text_of(output / name), text_of(output / folder))) {
      throw in_the_way(output / name);
    }
  }
  const std::string staged = text_of(outputs.staged(output));
  os::make_directory(staged, os::Readers::owner);
  const FileList files = all_files(variant);
  ensure_subfolders(staged, folders_in(variant), os::Readers::everyone);
  unpack(source, location, files, files_in(staged, os::Readers::everyone), final_directory);
  create_links(staged, files, variant.links);
  outputs.commit();
}

void print_result(const Location& location, const Variant& variant, const Path& folder,
                  const ExtractArguments& arguments) {
  if (arguments.print_directory) {
    std::cout << os::real_path(text_of(folder)) << '\n';
    return;
  }
  std::cout << location.bundle << " (" << location.platform << "), variant "
            << printable(variant.name) << ": " << counted(variant.files.size(), "file") << " in "
            << shown(folder) << '\n';
}

}  // namespace

void extract(const ExtractArguments& arguments) {
  const BundleReader archive(arguments.bundle);
  const Location location = location_to_extract(archive, arguments);
  const Manifest manifest = archive.read(location).manifest;
  InterruptibleSource source(archive.source());
  try {
    const std::vector<const Variant*> variants = variants_to_extract(manifest, arguments);
    if (arguments.cache.empty()) {
      extract_to_folder(source, location, *variants.front(), arguments.output);
      print_result(location, *variants.front(), arguments.output, arguments);
      return;
    }
    const host::DeferredInterruption interruption;
    // Everyone may read a prepared cache, because a container image is usually built by root and
    // run by another user. Only the per-user cache stays private.
    const os::Readers readers =
        arguments.cache == "user" ? os::Readers::owner : os::Readers::everyone;
    const std::string cache = prepare_cache(cache_folder(arguments.cache), readers);
    Settings settings;
    settings.cache_check = cache_check_from({});
    sweep({cache}, {});
    for (const Variant* packed : variants) {
      Variant variant = *packed;
      // As at run time, leave out the fallbacks for which this machine has a usable copy.
      if (location.platform == os::platform()) {
        decide_fallbacks(variant, {}, {});
      }
      FileStore store(location, variant, settings);
      store.fill_cache(cache, source);
      print_result(location, variant, store.path(), arguments);
    }
    if (!add_cores_to_cache(cache, location.platform, archive.source())) {
      Log().warn("the cache gets no core for " + location.platform +
                 ", since none is in the archive or was installed with this nbpack" +
                 detail("result", "Java and .NET must still write theirs; C and C++ need none") +
                 detail("fix", "run the application once with this cache, or extract a fat JAR"));
    }
  } catch (const Error& error) {
    throw archive.about(location, error);
  }
}

}  // namespace nb::pack
