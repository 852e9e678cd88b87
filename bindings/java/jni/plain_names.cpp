#include "plain_names.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "api/jni_loading.h"
#include "base/text.hpp"
#include "call.hpp"
#include "directory/roots.hpp"
#include "format/elf_names.hpp"
#include "load/site.hpp"
#include "os/file.hpp"
#include "os/library.hpp"
#include "os/linux/elf_image.hpp"
#include "os/linux/stub.hpp"
#include "os/memory_file.hpp"
#include "settings.hpp"

namespace nb::jni {
namespace {

const nb_file* find_file(const nb_bundle* bundle, const char* name) {
  const nb_file* found = nullptr;
  nb_error_free(nb_bundle_look_up_for_jvm(bundle, name, &found));
  return found;
}

std::string plain_name(std::string_view name) {
  return std::string(name.substr(0, name.rfind(".so."))) + (name.ends_with(".so") ? "" : ".so");
}

/// Each name to add, and its library's path.
std::map<std::string, std::string> names_to_add(const nb_bundle* bundle, const char* library,
                                                const std::vector<std::string>& jdk_folders) {
  const nb_file* asked = library == nullptr ? nullptr : find_file(bundle, library);
  std::set<std::string> own_paths;
  std::set<std::string> perhaps_taken;
  os::ElfImage::for_each_loaded([&](const os::ElfImage& image) {
    if (!lies_below(nb_bundle_info(bundle)->directory, image.path())) {
      perhaps_taken.insert(plain_name(os::file_name(image.path())));
    } else if (!is_isolated_name(image.soname())) {
      own_paths.insert(image.path());
    }
  });
  std::map<std::string, std::string> links;
  for (std::size_t index = 0; index < nb_bundle_info(bundle)->file_count; ++index) {
    const nb_file* file = nb_bundle_file(bundle, index);
    const std::string name = plain_name(os::file_name(file->name));
    const bool wanted = library == nullptr ? file->role == NB_ROLE_ENTRY : file == asked;
    if (!wanted || !own_paths.contains(file->path) ||
        !contains(os::file_name(file->name), ".so.")) {
      continue;
    }
    const auto is_in = [&](const std::string& folder) {
      return os::status(os::join(folder, name)).kind != os::Kind::missing;
    };
    if (std::none_of(jdk_folders.begin(), jdk_folders.end(), is_in) &&
        !is_in(os::parent(file->path)) && find_file(bundle, name.c_str()) == file &&
        !(perhaps_taken.contains(name) && os::Library::find_loaded(name))) {
      links.emplace(name, file->path);
    }
  }
  return links;
}

os::Library open_in_memory(const os::Stub& stub) {
  const os::MemoryFile file = stub.in_memory();
  return os::Library::open(file.public_path());
}

}  // namespace

std::vector<os::Library> add_plain_names(const nb_bundle* bundle, const char* library,
                                         const nb_options& options,
                                         const std::vector<std::string>& jdk_folders) {
  std::vector<os::Library> opened;
  const auto links = os::loader_is_glibc ? names_to_add(bundle, library, jdk_folders)
                                         : std::map<std::string, std::string>();
  if (links.empty()) {
    return opened;
  }
  const bool in_memory = nb_bundle_info(bundle)->in_memory != 0;
  // The loader follows each link to a file that it has loaded, and keeps the name for that library.
  const auto open_through_links = [&](const std::string& directory) {
    os::Stub stub;
    stub.run_path = in_memory ? directory : "$ORIGIN";
    for (const auto& [name, path] : links) {
      os::add_name(directory, path, name);
      stub.imports.push_back(name);
    }
    if (in_memory) {
      opened.push_back(open_in_memory(stub));
      return;
    }
    const std::string bytes = stub.bytes();
    const std::string path = os::join(directory, "stub");
    os::File::create(path, os::Readers::owner, true).write_at(0, std::as_bytes(std::span(bytes)));
    opened.push_back(os::Library::open(path));
  };
  try {
    const Settings settings = settings_from(options);
    std::string tried;
    if (!fill_private_directory(roots_for(settings), {0, !in_memory}, open_through_links,
                                settings.log, tried)) {
      // With no folder for links, a stub of that name stands for each library.
      for (const auto& [name, path] : links) {
        opened.push_back(open_in_memory({{path}, "", {}, false, name}));
      }
    }
  } catch (const Error& error) {
    Call::current()->warn("JNA and FFM will not find the bundle's library as " +
                          printable(links.begin()->first) + ": " + error.what());
  }
  return opened;
}

}  // namespace nb::jni
