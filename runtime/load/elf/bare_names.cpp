#include "load/elf/bare_names.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "format/closure.hpp"
#include "format/elf_names.hpp"
#include "load/clash.hpp"
#include "load/elf/listing.hpp"
#include "load/elf/stub_file.hpp"
#include "load/rivals.hpp"
#include "os/preview.hpp"

namespace nb {
namespace {

void warn_of_name(const Site& site, std::size_t file, const std::string& name,
                  const os::Library& loaded) {
  const Rival rival = Rivals(site).judge(loaded, file);
  if (rival == Rival::from_a_bundle || rival == Rival::from_system) {
    warn_or_refuse(
        site,
        "a different " + printable(name) + " is already loaded" +
            detail("loaded", printable(loaded.path())) +
            detail("bundled", printable(site.path_of(file))),
        "a bundled library's own dlopen may get that one, by name or as a plug-in's import",
        "have the program load the plug-ins first, or give each version a name of its own");
  }
}

/// The names that this load does not settle, and that a dlopen in the bundle may depend on.
std::map<std::string, std::size_t> names_at_risk(const Site& site, Survey& survey,
                                                 const std::vector<std::size_t>& files,
                                                 const std::vector<std::size_t>& plugins,
                                                 const Choices& choices) {
  const Variant& variant = site.variant;
  const auto is_coming = [&](std::size_t file) {
    return std::binary_search(files.begin(), files.end(), file);
  };
  std::map<std::string, std::size_t> names;
  const Closure opened(variant, plugins);
  for (const std::size_t importer : opened.files()) {
    for (const Need& need :
         is_coming(importer) ? std::vector<Need>() : variant.files[importer].needs) {
      if (choices[need.file].import.empty()) {
        names.emplace(need.import, need.file);
      }
    }
  }
  for (const std::size_t plugin : plugins) {
    for (const std::string& name : variant.bare_names(variant.files[plugin])) {
      names.emplace(name, plugin);
    }
  }
  for (const std::size_t opener : files) {
    for (const std::string_view name : survey.names_opened_by(survey.image_of(opener))) {
      const std::optional<std::size_t> file = variant.library_named(name);
      if (file && choices[*file].import != name) {
        names.emplace(name, *file);
      }
    }
  }
  return names;
}

/// An isolated library takes its file's name only when that is first opened, which may be later.
std::optional<os::Library> loaded_namesake(const Site& site, const std::string& name) {
  std::string path;
  os::ElfImage::for_each_loaded([&](const os::ElfImage& image) {
    if (is_isolated_name(image.soname()) && os::file_name(image.path()) == name &&
        !site.holds(image.path())) {
      path = image.path();
    }
  });
  return path.empty() ? std::nullopt : os::Library::find_loaded(path);
}

/// Whether a dlopen of the plug-in would take it, or one of its imports, from LD_LIBRARY_PATH. That
/// comes before a DT_RUNPATH, and after a DT_RPATH.
bool is_shadowed(const Site& site, Survey& survey, std::size_t plugin,
                 const std::vector<std::size_t>& coming, bool opener_has_runpath) {
  const auto is_on_path = [](const std::string& name) {
    return os::is_on_library_path(name) && !os::Library::find_loaded(name);
  };
  const std::vector<std::string> names = site.variant.bare_names(site.variant.files[plugin]);
  if (opener_has_runpath && std::any_of(names.begin(), names.end(), is_on_path)) {
    return true;
  }
  const std::vector<std::size_t> importers = Closure(site.variant, {plugin}).files();
  return std::any_of(importers.begin(), importers.end(), [&](std::size_t importer) {
    const std::vector<Need>& needs = site.variant.files[importer].needs;
    // One that is on demand may not be there to read.
    return (site.variant.files[importer].on_demand || survey.image_of(importer).has_runpath()) &&
           std::any_of(needs.begin(), needs.end(), [&](const Need& need) {
             return !std::binary_search(coming.begin(), coming.end(), need.file) &&
                    is_on_path(need.import);
           });
  });
}

/// Or a search through several folders could load the other.
bool is_only_file_named(const Variant& variant, std::size_t file, const std::string& name) {
  const std::string ending = '/' + name;
  const auto is_so = [&](const std::string& own) { return own == name || own.ends_with(ending); };
  return std::none_of(variant.files.begin(), variant.files.end(), [&](const File& other) {
    return &other != &variant.files[file] &&
           (is_so(other.name) ||
            std::any_of(other.other_names.begin(), other.other_names.end(), is_so));
  });
}

}  // namespace

std::vector<std::size_t> review_bare_names(const Site& site, Survey& survey,
                                           const std::vector<std::size_t>& files,
                                           const Choices& choices) {
  std::vector<std::size_t> plugins;
  bool leaves_names_open = false;
  for (std::size_t file = 0; file < choices.size(); ++file) {
    if (!site.variant.files[file].host_path.empty()) {
      continue;
    }
    const FileKind kind = site.variant.files[file].kind;
    const bool waits = kind != FileKind::data && !choices[file].settled &&
                       !std::binary_search(files.begin(), files.end(), file);
    leaves_names_open =
        leaves_names_open || waits ||
        (kind != FileKind::data && is_isolated_name(survey.image_of(file).soname()));
    if (waits && kind == FileKind::plugin) {
      plugins.push_back(file);
    }
  }
  std::vector<std::size_t> openers = files;
  std::erase_if(openers, [&](std::size_t file) {
    return !leaves_names_open || !survey.image_of(file).calls_dlopen();
  });
  if (openers.empty()) {
    return {};
  }
  for (const auto& [name, file] : names_at_risk(site, survey, files, plugins, choices)) {
    std::optional<os::Library> loaded = os::Library::find_loaded(name);
    if (!loaded && is_isolated_name(survey.image_of(file).soname())) {
      loaded = loaded_namesake(site, name);
    }
    if (loaded) {
      warn_of_name(site, file, name, *loaded);
    }
  }
  const bool has_runpath = std::any_of(openers.begin(), openers.end(), [&](std::size_t file) {
    return survey.image_of(file).has_runpath();
  });
  std::erase_if(plugins, [&](std::size_t plugin) {
    return !os::loader_is_glibc || !is_shadowed(site, survey, plugin, files, has_runpath);
  });
  return plugins;
}

std::optional<Hold> register_names(const Site& site, const Scope& scope, const Choices& choices,
                                   const std::set<std::string>& taken) {
  os::Stub stub;
  for (const Member& member : scope) {
    // An isolated library must not take the place of others of its name.
    if (!member.is_new || !member.file || is_isolated_name(member.image->soname()) ||
        choices[*member.file].binding != Binding::ours) {
      continue;
    }
    for (std::string& name : site.variant.bare_names(site.variant.files[*member.file])) {
      if (!taken.contains(name) &&
          (os::loader_is_glibc ? name != member.image->soname() : !os::is_on_library_path(name)) &&
          (!site.is_tree || is_only_file_named(site.variant, *member.file, name))) {
        stub.imports.push_back(std::move(name));
      }
    }
  }
  if (stub.imports.empty()) {
    return std::nullopt;
  }
  stub.run_path = run_path_for(site.variant, scope);
  // The loader finds each name along the stub's run path, sees a file that it has loaded, and keeps
  // the name for it.
  try {
    Hold hold;
    hold.file = with_stub_file(
        site, stub, [&](const std::string& path) { hold.library = os::Library::open(path); });
    return hold;
  } catch (const Error& error) {
    site.settings.log.info(std::string("a bare dlopen may miss some libraries: ") + error.what());
    return std::nullopt;
  }
}

}  // namespace nb
