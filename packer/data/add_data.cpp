// Puts the collected data files into the variant, once its libraries are known.
#include <algorithm>

#include "base/error.hpp"
#include "data/data.hpp"
#include "format/layout.hpp"
#include "format/platform.hpp"
#include "os/host.hpp"
#include "util/symlinks.hpp"
#include "util/whole_file.hpp"

namespace nb::pack {
namespace {

namespace fs = std::filesystem;

/// Returns whether a data file should be executable. Windows has no execute permission, so this
/// also recognises scripts, ELF files and 64-bit Mach-O files by their first bytes.
bool can_run(const Path& path) {
  const std::string start = read_start(path, 4);
  return start.starts_with("#!") || start == "\177ELF" || start == "\xcf\xfa\xed\xfe" ||
         (!is_windows(os::platform()) &&
          (fs::status(path).permissions() & fs::perms::owner_exec) != fs::perms::none);
}

/// Returns the real paths of the files and folders that this build writes.
std::vector<Path> places_written(const Recipe& recipe) {
  std::vector<Path> places{recipe.depfile, recipe.sbom};
  std::erase(places, Path());
  if (is_archive_name(recipe.output)) {
    places.push_back(recipe.output);
  } else {
    places.insert(places.end(), {recipe.output / entry_root, recipe.output / "META-INF/licenses"});
  }
  std::transform(places.begin(), places.end(), places.begin(), canonical_path);
  return places;
}

bool overlaps_output(const Path& real, const std::vector<Path>& written) {
  return std::ranges::any_of(
      written, [&](const Path& place) { return is_within(real, place) || is_within(place, real); });
}

}  // namespace

void add_data(Plan& plan, const Recipe& recipe, FileCache& files, Diagnostics& diagnostics) {
  const std::vector<Path> written = places_written(recipe);
  std::map<std::string, Extent> packed;
  for (std::size_t file = 0; file < plan.size(); ++file) {
    for (const std::string& name : plan.variant.files[file].all_names()) {
      packed.emplace(name, plan.origins[file].bytes);
    }
  }
  // A different file of the same name is added too, so that check_loadable reports the clash.
  const auto add_once = [&](const DataFile& data, const Extent& bytes, bool executable) {
    const auto [known, is_new] = packed.emplace(data.name, bytes);
    if (is_new || (known->second.path != bytes.path && !files.same_bytes(known->second, bytes))) {
      File& file = plan.variant.files.emplace_back();
      file.name = data.name;
      file.kind = FileKind::data;
      file.executable = executable;
      plan.origins.push_back({data.path, bytes, nullptr, {}});
      plan.origins.back().addition = data.addition;
    }
  };
  for (const DataFile& data : plan.data) {
    const Path& path = data.path;
    if (is_folder(path)) {
      // This is the ".keep" placeholder of an empty folder. It has no file on this machine, so its
      // content is given as zero bytes of another packed file.
      if (plan.size() > 0 && !overlaps_output(path, written)) {
        add_once(data, {plan.origins.front().bytes.path, 0, 0}, false);
      }
      continue;
    }
    std::error_code error;
    const std::uint64_t size = fs::file_size(path, error);
    if (error) {
      diagnostics.error(shown(path) + ": cannot be read as data: " + error.message() +
                        detail("fix", "name a file or a folder, with no broken link in it"));
      continue;
    }
    const Extent bytes{resolve_links(path), 0, size};
    if (!overlaps_output(bytes.path, written)) {
      add_once(data, bytes, can_run(path));
    } else if (data.named) {
      diagnostics.error(shown(path) + ": is both data and the output" +
                        detail("fix", "give the output another name"));
    }
  }
  keep_links(plan);
}

}  // namespace nb::pack
