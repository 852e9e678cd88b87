#include "load/elf/bare_names.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "format/closure.hpp"
#include "format/elf_names.hpp"
#include "load/clash.hpp"
#include "load/elf/stub_file.hpp"
#include "load/rivals.hpp"
#include "os/preview.hpp"

namespace nb {
namespace {

void report_if_taken(const Site& site, std::size_t file, const std::string& name) {
  const std::optional<os::Library> loaded = os::Library::find_loaded(name);
  const Rival rival = loaded ? Rivals(site).judge(*loaded, file) : Rival::none;
  if (rival == Rival::from_a_bundle || rival == Rival::from_system) {
    warn_or_refuse(site,
                   "a different " + printable(name) + " is already loaded" +
                       detail("loaded", printable(loaded->path())) +
                       detail("bundled", printable(site.path_of(file))),
                   "a bundled library that opens it by that name gets the loaded one",
                   "open it by its full path, or give each version a name of its own");
  }
}

/// The files whose names a load of `files` does not take: those that stay unloaded, or are
/// isolated.
std::vector<std::size_t> names_left_open(const Site& site, Survey& survey,
                                         const std::vector<std::size_t>& files,
                                         const Choices& choices) {
  std::vector<std::size_t> left;
  for (std::size_t file = 0; file < choices.size(); ++file) {
    const bool is_coming = std::binary_search(files.begin(), files.end(), file);
    if (is_coming ? is_isolated_name(survey.image_of(file).soname())
                  : site.variant.files[file].kind != FileKind::data && !choices[file].settled) {
      left.push_back(file);
    }
  }
  return left;
}

}  // namespace

std::vector<std::size_t> review_bare_names(const Site& site, Survey& survey,
                                           const std::vector<std::size_t>& files,
                                           const Choices& choices) {
  const std::vector<std::size_t> open_to_others = names_left_open(site, survey, files, choices);
  std::vector<const os::ElfImage*> openers;
  for (const std::size_t file : open_to_others.empty() ? open_to_others : files) {
    if (survey.image_of(file).calls_dlopen()) {
      openers.push_back(&survey.image_of(file));
    }
  }
  if (openers.empty()) {
    return {};
  }
  const bool library_path_wins =
      std::any_of(openers.begin(), openers.end(),
                  [](const os::ElfImage* image) { return image->has_runpath(); });
  std::vector<std::size_t> early;
  for (const std::size_t file : open_to_others) {
    const bool is_plugin = site.variant.files[file].kind == FileKind::plugin;
    const bool is_coming = std::binary_search(files.begin(), files.end(), file);
    for (const std::string& name : site.variant.files[file].all_names()) {
      const auto names_it = [&](const os::ElfImage* image) { return image->mentions(name); };
      if (os::Library::find_loaded(name)) {
        if (is_plugin || std::any_of(openers.begin(), openers.end(), names_it)) {
          report_if_taken(site, file, name);
        }
      } else if (os::loader_is_glibc && !is_coming && (library_path_wins || !is_plugin) &&
                 os::is_on_library_path(name)) {
        early.push_back(file);
        break;
      }
    }
  }
  return early;
}

void register_names(const Site& site, const Scope& scope) {
  os::Stub stub;
  for (const Member& member : scope) {
    // An isolated library must not take the place of others of its name.
    if (!member.is_new || !member.file || is_isolated_name(member.image->soname())) {
      continue;
    }
    for (std::string& name : site.variant.files[*member.file].all_names()) {
      if (os::loader_is_glibc ? name != member.image->soname() : !os::is_on_library_path(name)) {
        stub.imports.push_back(std::move(name));
      }
    }
  }
  if (stub.imports.empty()) {
    return;
  }
  // The loader finds each name along the stub's run path, sees a file that it has loaded, and keeps
  // the name for it. A name that is taken only holds that library for this moment.
  try {
    with_stub_file(site, stub, [](const std::string& path) { os::Library::open(path); });
  } catch (const Error& error) {
    site.settings.log.info(std::string("a bare dlopen may miss some libraries: ") + error.what());
  }
}

}  // namespace nb
