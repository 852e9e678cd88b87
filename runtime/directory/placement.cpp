#include "directory/placement.hpp"

#include "base/text.hpp"
#include "directory/cache.hpp"
#include "directory/roots.hpp"
#include "directory/sweep.hpp"
#include "os/host.hpp"
#include "unpack/unpack.hpp"

namespace nb {
namespace {

std::unique_ptr<Directory> try_cache(Source& source, const Location& location,
                                     const Variant& variant, const Settings& settings) {
  try {
    const std::string cache = prepare_cache(settings.cache, os::Readers::owner);
    if (!os::allows_execution(cache)) {
      throw os::FileError("it is mounted noexec");
    }
    return open_in_cache(cache, source, location, variant, settings.log);
  } catch (const os::FileError& error) {
    settings.log.warn("not using the cache " + printable(settings.cache + ": " + error.what()));
    return nullptr;
  }
}

}  // namespace

Placement place(Source& source, const Location& location, const Variant& variant,
                const Settings& settings) {
  const std::vector<std::string> roots = roots_for(settings);
  std::vector<std::string> swept = roots;
  if (!settings.cache.empty()) {
    swept.push_back(settings.cache);  // a process may have died while it was filling it
  }
  sweep(swept, settings.log);

  Placement placement;
  if (!settings.cache.empty()) {
    placement.directory = try_cache(source, location, variant, settings);
    placement.cached = placement.directory != nullptr;
  }
  if (!placement.cached) {
    const auto fill = [&](const std::string& directory) {
      unpack(source, location, all_files(variant), directory, os::Readers::owner);
      link_folders(variant, directory, os::Readers::owner);
    };
    placement.directory = fill_private_directory(roots, variant.size(), fill, settings.log);
  }
  placement.path = placement.directory->path();
  return placement;
}

}  // namespace nb
