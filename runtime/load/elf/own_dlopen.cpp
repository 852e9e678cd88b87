// Intercepts the dlopen calls that bundled libraries make. A library often opens a sibling, another
// library of its bundle, by name. The OS would return the host's library of that name if one is
// loaded, and would otherwise expose ours under that name. So the calls are redirected to the
// runtime, which loads a sibling as it does any library that the program asks for.
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "base/text.hpp"
#include "directory/directory.hpp"
#include "load/elf/steps.hpp"
#include "os/forks.hpp"
#include "os/library_search.hpp"

namespace nb {
namespace {

/// Maps the names that a dlopen may use to a bundle's libraries. It never changes, so it is read
/// without the bundle's lock.
struct Siblings {
  std::weak_ptr<BundleAccess> access;
  std::string directory;
  std::vector<std::string> paths;
  /// Maps each full path and each bare name to a file.
  std::map<std::string, std::size_t, std::less<>> files;
};

/// The open bundles whose libraries call dlopen. All their calls arrive at one function, which
/// finds the bundle here.
struct Registry {
  std::mutex mutex;
  /// Each such bundle, oldest first, with the paths of its libraries that call dlopen.
  std::vector<std::pair<std::shared_ptr<const Siblings>, std::set<std::string>>> bundles;
};

Registry& registry() {
  // It is never destroyed, since destructors call dlopen too.
  static auto* const all = new Registry;
  return *all;
}

std::shared_ptr<const Siblings> siblings_in(const LoadContext& context) {
  const Variant& variant = context.variant;
  auto siblings = std::make_shared<Siblings>(Siblings{context.access, context.directory, {}, {}});
  for (std::size_t index = 0; index < variant.files.size(); ++index) {
    const File& file = variant.files[index];
    siblings->paths.push_back(context.path_of(index));
    if (file.kind == FileKind::data || !file.host_path.empty()) {
      continue;
    }
    for (const std::string& name : file.all_names()) {
      siblings->files.emplace(os::join(context.directory, name), index);
    }
    for (const std::string& name : variant.bare_names(file)) {
      if (!siblings->files.emplace(name, index).second) {
        siblings->files[name] = variant.library_named(name).value_or(siblings->files[name]);
      }
    }
  }
  for (const auto& [name, file] : variant.aliases) {
    if (variant.files[file].fallback && variant.files[file].has_private_name()) {
      // A fallback that has been renamed, to run beside the host's copy.
      siblings->files.emplace(name, file);
    }
  }
  return siblings;
}

struct Caller {
  std::string path;
  /// The folders of its run path. Relative folders are left out, and so are $ORIGIN folders that
  /// lead out of its bundle's directory.
  std::vector<std::string> folders;
  bool has_runpath = false;
};

Caller caller_at(const void* address) {
  Caller caller;
  os::ElfImage::for_each_loaded([&](const os::ElfImage& image) {
    if (!image.addresses().holds(address)) {
      return;
    }
    caller = {image.path(), {}, image.has_runpath()};
    for (const std::string& part : split(image.run_path(), ':')) {
      const std::string folder = plain_path(os::expand_origin(part, caller.path));
      if (part.starts_with('/') ||
          (part.starts_with('$') &&
           bundle_directory_of(folder) == bundle_directory_of(caller.path))) {
        caller.folders.push_back(folder);
      }
    }
  });
  return caller;
}

/// The bundles to search for a caller's dlopen: normally those that have loaded the caller. But a
/// function that ends in a tail call of dlopen leaves the return address of its own caller, which
/// can be the host. All bundles are then searched, newest first.
std::vector<std::shared_ptr<const Siblings>> bundles_of(const Caller& caller) {
  std::vector<std::shared_ptr<const Siblings>> own;
  std::vector<std::shared_ptr<const Siblings>> all;
  const std::lock_guard lock(registry().mutex);
  for (const auto& [siblings, callers] : registry().bundles) {
    if (callers.contains(caller.path)) {
      own.push_back(siblings);
    }
    all.insert(all.begin(), siblings);
  }
  return own.empty() ? all : own;
}

/// The keys of Siblings::files that the argument of a dlopen may mean, in the loader's order.
std::vector<std::string> spellings_of(const std::string& name, const Caller& caller) {
  if (contains(name, "/")) {
    const bool exists = os::kind_following_links(os::parent(name)) == os::Kind::directory;
    return {exists ? os::join(os::real_path(os::parent(name)), os::file_name(name)) : name};
  }
  std::vector<std::string> spellings;
  for (const std::string& folder : caller.folders) {
    spellings.push_back(os::join(folder, name));
  }
  spellings.push_back(name);
  return spellings;
}

/// The arguments for the real dlopen, with which every intercepted call ends.
struct OsCall {
  std::string path;
  int flags;
};

/// Asks a bundle to load what the call requests. Returns nothing if the bundle has been closed, or
/// if it leaves the call to the OS.
std::optional<OsCall> ask_bundle(const Siblings& siblings, DlopenCall call, int flags) {
  const std::shared_ptr<BundleAccess> access = siblings.access.lock();
  if (!access) {
    return std::nullopt;
  }
  call.bind_now = (flags & RTLD_NOW) != 0;
  call.global = (flags & RTLD_GLOBAL) != 0;
  call.only_if_loaded = (flags & RTLD_NOLOAD) != 0;
  // The wait has a timeout to avoid a deadlock. This thread may hold the OS loader's lock, and the
  // thread that holds the bundle's lock may be waiting for it.
  const std::unique_lock lock(access->mutex,
                              std::chrono::system_clock::now() + std::chrono::seconds(5));
  if (!lock) {
    return OsCall{call.path, flags};
  }
  try {
    const auto path = access->answer ? access->answer(call) : std::nullopt;
    // finish_dlopen() has dealt with RTLD_GLOBAL, which would expose private dependencies too.
    return path ? std::optional(OsCall{*path, flags & ~RTLD_GLOBAL}) : std::nullopt;
  } catch (const Error& error) {
    if (error.code() == NB_CLASH || (!call.file && error.code() == NB_LOAD_FAILED)) {
      throw;
    }
    // If the real dlopen fails too, it leaves the reason for dlerror.
    return OsCall{call.path, flags};
  }
}

/// Asks the bundle to load an outside library as a module, if that imports a bundled library.
std::optional<OsCall> ask_about_module(const Siblings& siblings, const std::string& path,
                                       const Caller& caller, int flags) {
  const os::ElfImage image = os::ElfImage::of_file(path).value_or(os::ElfImage());
  const std::vector<std::string_view> imports = image.imports();
  const auto is_sibling = [&](std::string_view name) { return siblings.files.contains(name); };
  const auto opener = siblings.files.find(os::file_name(caller.path));
  return opener != siblings.files.end() && std::any_of(imports.begin(), imports.end(), is_sibling)
             ? ask_bundle(siblings, {std::nullopt, path, opener->second}, flags)
             : std::nullopt;
}

/// Searches the caller's run path, then `directory`, for a name without a slash. The real dlopen
/// would search the runtime's run path, since the runtime is now its caller. Returns `name`
/// unchanged if the OS's own search should decide.
std::string along_run_path(const std::string& name, const Caller& caller,
                           const std::string& directory) {
  std::vector<std::string> folders = caller.folders;
  folders.push_back(directory);
  for (const std::string& folder : contains(name, "/") ? std::vector<std::string>() : folders) {
    std::string path = os::join(folder, name);
    if (os::ElfImage::of_file(path) && !os::Library::find_loaded(name) &&
        !(caller.has_runpath && os::is_on_library_path(name))) {
      return path;
    }
  }
  return name;
}

/// Returns the arguments for the real dlopen, after loading the sibling or module that they name.
OsCall resolve_dlopen(const char* asked, int flags, const void* return_address) {
  const os::ForkGuard no_forks;
  const Caller caller = caller_at(return_address);
  const std::string name = os::expand_origin(asked, caller.path);
  const auto bundles = bundles_of(caller);
  for (const std::string& spelling : spellings_of(name, caller)) {
    for (const std::shared_ptr<const Siblings>& siblings : bundles) {
      const auto found = siblings->files.find(spelling);
      if (found == siblings->files.end()) {
        continue;
      }
      const std::size_t file = found->second;
      if (std::optional<OsCall> call =
              ask_bundle(*siblings, {file, siblings->paths[file]}, flags)) {
        return *call;
      }
    }
  }
  if (bundles.empty()) {
    return {name, flags};
  }
  const std::string path = along_run_path(name, caller, bundles.front()->directory);
  for (auto siblings = bundles.begin(); siblings != bundles.end() && contains(path, "/");
       ++siblings) {
    if (std::optional<OsCall> call = ask_about_module(**siblings, path, caller, flags)) {
      return *call;
    }
  }
  return {path, flags};
}

/// The function that bundled libraries call in place of dlopen.
void* dlopen_for_bundled_library(const char* name, int flags) noexcept {
  if (name == nullptr || *name == '\0') {
    return ::dlopen(name, flags);
  }
  OsCall call{"", flags};
  try {
    call = resolve_dlopen(name, flags, __builtin_return_address(0));
  } catch (const std::exception& error) {
    // No API sets dlerror's message, but the message quotes a path that cannot be opened. So we put
    // the error text in such a path.
    call.path = "/dev/null/nativebundle: " + std::string(error.what());
  }
  return ::dlopen(call.path.c_str(), call.flags);
}

}  // namespace

void redirect_own_dlopen(const LoadContext& context, const std::vector<std::size_t>& files) {
  std::set<std::string, std::less<>> paths;
  for (const std::size_t file : files) {
    for (const std::string& name : context.variant.files[file].all_names()) {
      paths.insert(os::join(context.directory, name));
    }
    // A library that is shared with another bundle counts too, since that may be closed first.
    const std::string path = context.path_in_use(file);
    if (!context.copies[file].is_shared || !bundle_directory_of(path).empty()) {
      paths.insert(path);
    }
  }
  std::set<std::string> callers;
  const auto redirect = [&](const os::ElfImage& image) {
    if (image.redirect_import("dlopen", reinterpret_cast<void*>(dlopen_for_bundled_library))) {
      callers.insert(image.path());
    }
  };
  os::ElfImage::for_each_loaded_in(paths, redirect);
  if (callers.empty()) {
    return;
  }
  const std::lock_guard lock(registry().mutex);
  auto& bundles = registry().bundles;
  std::erase_if(bundles, [](const auto& bundle) { return bundle.first->access.expired(); });
  const auto known = std::find_if(bundles.begin(), bundles.end(), [&](const auto& bundle) {
    return bundle.first->access.lock() == context.access;
  });
  if (known == bundles.end()) {
    bundles.emplace_back(siblings_in(context), std::move(callers));
  } else {
    known->second.merge(callers);
  }
}

}  // namespace nb
