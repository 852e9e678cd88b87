// Gives a loaded ELF library more names. A bundled library's SONAME may be private, but if the
// library is public, the host's dlopen("libfoo.so.1") must still find it. The loader has no API for
// adding a name, so we make it resolve an import of that name to the library.
#include <dlfcn.h>

#include <algorithm>

#include "base/text.hpp"
#include "format/elf_names.hpp"
#include "load/elf/steps.hpp"
#include "load/lookup.hpp"
#include "os/host.hpp"
#include "os/library_search.hpp"

namespace nb {
namespace {

/// When an import leads glibc to a file that it has already loaded, it adds the import's name to
/// that library. So a stub imports each name, and finds a symlink of that name beside itself. musl
/// keeps only one name for a library, so there each name is a stub that imports the library.
/// Returns false if the library's file is gone, or if there is no folder for the links.
bool add_names_by_links(const LoadContext& context, const std::string& path,
                        const std::vector<std::string>& names, Handles& handles) {
  const auto open_in = [&](const std::string& folder) {
    os::make_directory(folder, os::Readers::owner);
    for (const std::string& link : names) {
      if (os::loader_is_glibc) {
        os::create_link(folder, path, link);
      } else {
        write_stub({{path}}, os::join(folder, link));
      }
    }
    const std::string stub = os::join(folder, ".nb-names");
    write_stub({names, "$ORIGIN"}, stub);
    handles.push_back({{}, os::Library::open(stub)});
  };
  std::string failures;
  return os::kind_following_links(path) == os::Kind::file &&
         create_temporary(context, open_in, failures) != nullptr;
}

/// Returns "libx.so" for libx.so.1, because JNA and Java's FFM API ask the OS loader for the name
/// without a version. Returns "" if that name could also mean another bundled file, or a file in a
/// searched folder, such as one of the JDK's.
std::string name_without_version(const LoadContext& context, std::size_t file) {
  const std::string_view own = os::file_name(context.variant.files[file].name);
  const std::string name = std::string(own.substr(0, own.rfind(".so."))) + ".so";
  const auto has_it = [&](const std::string& folder) {
    return os::status(os::join(folder, name)).kind != os::Kind::missing;
  };
  const std::vector<std::string>& searched = context.settings.system_search;
  return contains(own, ".so.") && std::none_of(searched.begin(), searched.end(), has_it) &&
                 libraries_named(context.variant, os::platform(), name) == std::vector{file}
             ? name
             : "";
}

}  // namespace

void add_names(const LoadContext& context, std::size_t file, std::vector<std::string> names,
               const Log& log, Handles& handles) {
  // musl searches LD_LIBRARY_PATH before a stub's run path, so a stub that imported a name from
  // there would load that library instead of finding ours.
  std::erase_if(names, [](const std::string& name) {
    return is_private_name(name) || os::Library::find_loaded(name) ||
           (!os::loader_is_glibc && os::is_on_library_path(name));
  });
  const std::string path = context.path_in_use(file);
  try {
    if (!names.empty() && !add_names_by_links(context, path, names, handles)) {
      // No symlink can be made, so each name becomes the SONAME of a stub that imports the library.
      for (const std::string& name : names) {
        handles.push_back(open_stub(context, {.imports = {path}, .soname = name}));
      }
    }
  } catch (const Error& error) {
    log.info("a dlopen of " + names.front() + " will not find it: " + error.what());
  }
}

void publish_names(const LoadContext& context, const LoadRequest& request, Group& group) {
  std::vector<std::size_t> files = group.files;
  std::erase_if(files, [&](std::size_t file) { return !context.is_public(file); });
  if (!request.is_own_dlopen && std::count(files.begin(), files.end(), request.root) == 0) {
    files.push_back(request.root);
  }
  for (const std::size_t file : files) {
    std::vector<std::string> names = context.variant.bare_names(context.variant.files[file]);
    if (request.jni_loader && file == request.root && !names.empty()) {
      names.push_back(name_without_version(context, file));
      std::erase(names, "");
    }
    add_names(context, file, std::move(names), request.log, group.handles);
  }
}

std::string path_of_library_at(const void* address) {
  Dl_info library{};
  return ::dladdr(address, &library) != 0 && library.dli_fname != nullptr ? library.dli_fname : "";
}

}  // namespace nb
