// The state that all parts of loading share: the chosen variant, its directory, the settings and
// what is loaded. Bundle creates it, and hands it to a Loader.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "choose/system_libraries.hpp"
#include "directory/file_store.hpp"
#include "format/closure.hpp"
#include "format/manifest.hpp"
#include "os/library.hpp"
#include "settings.hpp"

namespace nb {

/// A call of dlopen that the runtime carries out. It comes from a bundled library, through
/// load/elf/own_dlopen.cpp, or from the JVM's side, through api/for_jni.cpp.
struct DlopenCall {
  /// The bundled file that the call asks for. If this is empty, the call asks for the library at
  /// `path`, which is outside the bundle.
  std::optional<std::size_t> file;
  std::string path;
  std::size_t caller = 0;       ///< The calling file. It is only set if `file` is not.
  bool bind_now = false;        ///< RTLD_NOW
  bool global = false;          ///< RTLD_GLOBAL
  bool only_if_loaded = false;  ///< RTLD_NOLOAD
  /// The call comes from the host, such as JNA, and not from a bundled library. JNA passes
  /// RTLD_GLOBAL for every library, so the flag does not show that this one needs it.
  bool by_host = false;
};

/// How an intercepted dlopen reaches its bundle. Such a call can come on any thread, and even after
/// the bundle has been destroyed, so this object is shared and can outlive the bundle.
struct BundleAccess {
  /// The bundle's lock. It is recursive, because a library's constructors may load another library
  /// of the bundle.
  std::recursive_timed_mutex mutex;
  /// Carries out the call, and returns the path of the library that the caller must get. It returns
  /// nothing if the call should go to the OS unchanged. The function is empty once the bundle is
  /// gone.
  std::function<std::optional<std::string>(const DlopenCall& call)> answer;
};

/// The load state of one of the variant's files, and which copy of it runs.
struct Copy {
  /// A file is `loading` from just before its code can run until its whole group has loaded.
  enum class State { absent, loading, loaded };

  State state = State::absent;
  /// A library from outside this bundle that is loaded under `import`, a name by which this file is
  /// imported. Null if there is none.
  std::shared_ptr<const os::Library> other;
  std::string import;
  bool is_shared = false;  ///< `other` is used in place of our file.

  [[nodiscard]] bool is_absent() const { return state == State::absent; }
  /// Whether our file runs although `other` is loaded too. The imports of bundled libraries must
  /// then be redirected to our file.
  [[nodiscard]] bool runs_beside_other() const { return other && !is_shared; }
};

/// An unpacked variant, with all that is needed to load it. Files are known by their indices in
/// `variant.files`.
struct LoadContext {
  unsigned format;
  const Variant& variant;
  FileStore& file_store;
  const Settings& settings;
  SystemLibraries& system;
  std::shared_ptr<BundleAccess> access;
  std::string directory = file_store.path();
  std::vector<Copy> copies = std::vector<Copy>(variant.files.size());
  /// A private directory for stub files that cannot go in `directory`. It is created for the first
  /// such stub, and each Loader call releases it before returning.
  mutable std::shared_ptr<Directory> stub_directory = nullptr;

  [[nodiscard]] std::string path_of(std::size_t file) const {
    return file_store.path_of(variant.files[file]);
  }
  /// The path of the copy of a file that runs: the shared library's, or else our own.
  [[nodiscard]] std::string path_in_use(std::size_t file) const {
    return copies[file].is_shared ? copies[file].other->path() : path_of(file);
  }
  /// Whether `path`, as the OS loader reports it, is one of the names of `file`.
  [[nodiscard]] bool is_path_of(std::size_t file, const std::string& path) const;
  /// Whether the host can find a file by its original name as soon as it is loaded. That is true of
  /// entries, plug-ins and global libraries. Others get the name only if the program loads them.
  [[nodiscard]] bool is_public(std::size_t file) const;
  [[nodiscard]] bool any_runs_beside_other(const Closure& closure) const;
};

/// Removes the "." and ".." parts that run paths leave in an absolute path.
std::string plain_path(const std::string& path);

}  // namespace nb
