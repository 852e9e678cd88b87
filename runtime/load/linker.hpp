// The operations that Loader needs from the OS's dynamic linker. The files in elf/ implement them
// for Linux, and one_by_one.cpp implements them for Windows and macOS.
#pragma once

#include "load/context.hpp"
#include "os/handle.hpp"

namespace nb {

/// A callback that makes the JVM load the stub library at `path`.
using JniLoader = std::function<void(const std::string& path)>;

/// Keeps a library loaded, and with it the library's dependencies.
struct LibraryHandle {
  /// For a stub that was loaded from memory: its descriptor, which keeps its path reserved.
  os::Handle file;
  std::optional<os::Library> library;
};

using Handles = std::vector<LibraryHandle>;

/// A request to load one library, the root, with its dependencies.
struct LoadRequest {
  std::size_t root;
  const Log& log;
  JniLoader jni_loader = {};  ///< Empty unless the request comes from a JVM.
  /// The request comes from a bundled library's own call of dlopen. The load must not use the
  /// host's callbacks, since the host may have released them.
  bool is_own_dlopen = false;
  bool bind_now = false;
};

/// The libraries that loading one root has added to the process.
struct Group {
  std::size_t root;
  std::vector<std::size_t> files = {};  ///< The files that were not loaded before.
  Handles handles = {};
  /// The first handle is that of the root itself, and not of a stub.
  bool is_direct = false;
};

/// Adds each of `files` that is not loaded yet to the group, and marks it as `loading`.
inline void mark_as_loading(LoadContext& context, const std::vector<std::size_t>& files,
                            Group& group) {
  for (const std::size_t file : files) {
    if (context.copies[file].is_absent()) {
      context.copies[file].state = Copy::State::loading;
      group.files.push_back(file);
    }
  }
}

/// Loads the root with all its dependencies, and fills in `group`. The group's files are marked as
/// `loading` before any of their code runs.
void open_group(LoadContext& context, const LoadRequest& request, Group& group);

/// Lets the host's dlopen calls and imports find the group's public files by their original names.
/// The same goes for the root, unless a bundled library's dlopen asked for it.
void publish_names(const LoadContext& context, const LoadRequest& request, Group& group);

/// Closes a group's handles. Libraries that stay loaded for other reasons keep their bindings.
void release_group(const LoadContext& context, Group& group);

/// Completes an intercepted dlopen, after the bundled file that it asks for has been loaded. It
/// loads a module from outside the bundle, and handles RTLD_GLOBAL. The result is that of
/// BundleAccess::answer.
std::optional<std::string> finish_dlopen(const LoadContext& context, const DlopenCall& call,
                                         Handles& handles);

/// Opens a proxy for a loaded file: a stub that imports it and its dependencies by path. dlsym on
/// the file's own handle could search other copies of those dependencies; on the proxy it finds
/// ours. The proxy replaces the JNI functions in `hidden` with empty ones, and `use` gets its path.
/// Returns nothing if the OS has no stubs, or if `hidden` is empty and no stub can be written.
std::optional<LibraryHandle> open_proxy(const LoadContext& context, std::size_t file,
                                        const std::vector<std::string>& hidden = {},
                                        const JniLoader& use = {});

/// The path of the loaded library that contains an address. Empty if that is not known.
std::string path_of_library_at(const void* address);

}  // namespace nb
