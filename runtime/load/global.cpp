#include "load/global.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "base/text.hpp"
#include "format/closure.hpp"
#include "load/clash.hpp"
#include "load/rivals.hpp"

namespace nb {
namespace {

void report_global_namesake(const Site& site, std::size_t file) {
  for (const std::string& name : site.variant.files[file].all_names()) {
    const std::optional<os::Library> loaded = os::Library::find_loaded(leaf_of(name));
    if (loaded && Rivals(site).judge(*loaded, file) != Rival::none) {
      warn_or_refuse(site,
                     printable(leaf_of(name)) + " is to be global, and another is already loaded" +
                         detail("loaded", printable(loaded->path())) +
                         detail("bundled", printable(site.path_of(file))),
                     "the modules of both get their symbols from the one that is global first",
                     "load only one of them in a process");
      return;
    }
  }
}

}  // namespace

std::vector<std::size_t> with_globals_first(const Site& site, const std::vector<std::size_t>& roots,
                                            const Choices& choices) {
  std::vector<std::size_t> all = Closure(site.variant, roots).files();
  std::erase_if(all, [&](std::size_t file) {
    return !site.variant.files[file].global || choices[file].settled;
  });
  for (const std::size_t file : all) {
    report_global_namesake(site, file);
  }
  const std::vector<std::size_t> globals = all;
  std::copy_if(roots.begin(), roots.end(), std::back_inserter(all), [&](std::size_t root) {
    return !std::binary_search(globals.begin(), globals.end(), root);
  });
  return all;
}

Hold make_global(const Site& site, std::size_t file, const Choosing& choice) {
  return {{},
          os::Library::open_global(choice.uses_ours() ? site.path_of(file)
                                                      : choice.loaded_rival->path())};
}

}  // namespace nb
