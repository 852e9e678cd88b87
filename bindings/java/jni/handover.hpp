// Hands a bundle's loaded libraries over to the JVM. To "register" a library is to pass it to
// System.load, after which the JVM binds native methods to it. The Java shim's handle for a bundle
// is a pointer to a Handover.
#pragma once

#include <jni.h>
#include <nativebundle/nativebundle.h>

#include <array>
#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

namespace nb::jni {

/// Registers a bundle's libraries for one class loader, so that each JNI_OnLoad runs exactly once.
/// The difficulty is that the JVM runs the first JNI_OnLoad that it finds in a library or in its
/// dependencies, even one that has run before.
class Handover {
 public:
  /// Takes ownership of `bundle`.
  explicit Handover(nb_bundle* bundle);
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover();

  [[nodiscard]] nb_bundle* bundle() const { return bundle_; }

  /// Loads a library into the process without registering it.
  void preload(std::size_t file, jclass caller);

  /// Loads a library, and registers the JNI libraries among it and its dependencies, dependencies
  /// first. It adds the names of the newly registered ones to `registered_now`. `file` is
  /// registered even if it has no JNI functions, so that SymbolLookup.loaderLookup sees it.
  void load(std::size_t file, jclass caller, std::vector<std::string>& registered_now);

  /// Returns a path that the JVM has registered, as the findBuiltinLib hook must answer with one.
  /// It is the library's own path, or its proxy's. If load() did not register that library, it is
  /// the path of another library of the bundle. If none is registered, this registers `file`.
  std::string path_in_jvm(std::size_t file, jclass caller);

  /// Returns whether registering a loaded library would run any JNI_OnLoad.
  bool reaches_on_load(std::size_t file);

  bool is_registered(std::size_t file);
  bool is_any_registered(bool only_jni);

  /// Unloads the bundle and removes its directory. A second call does nothing.
  void close();

 private:
  /// The addresses that the JVM would find in a library for JNI_OnLoad and JNI_OnUnload.
  using Callbacks = std::array<void*, 2>;

  struct Registration {
    std::string path;       // The path that System.load is given.
    bool is_done = false;   // Whether JNI_OnLoad has returned.
    Callbacks callbacks{};  // Those that the JVM has got with it, and must not get again.
  };

  [[nodiscard]] bool is_jni(std::size_t file) const;
  Callbacks callbacks_of(std::size_t file);
  void claim_cached_files();
  bool is_served_by(std::size_t file, std::size_t importer);
  std::vector<std::string> callbacks_to_hide(std::size_t file);
  bool register_file(std::size_t file, jclass caller);
  bool register_path(std::size_t file, const std::string& proposed, jclass caller);

  nb_bundle* bundle_;
  /// This is never held while the JVM loads a library, as a JNI_OnLoad may wait for any thread.
  std::mutex mutex_;
  std::vector<Registration> registrations_;
};

}  // namespace nb::jni
