// An open bundle, which ties the runtime's stages together: read the manifest (source/), choose a
// variant (choose/), unpack it (directory/) and load its libraries (load/). The C API in api/ is a
// thin layer over this class.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "choose/choose.hpp"
#include "choose/system_libraries.hpp"
#include "directory/file_store.hpp"
#include "load/environment.hpp"
#include "load/loader.hpp"
#include "load/lookup.hpp"
#include "os/forks.hpp"
#include "settings.hpp"
#include "source/description.hpp"
#include "source/source.hpp"

namespace nb {

/// Opening takes two steps: the constructor, and then unpack(), unless an earlier Bundle takes this
/// one's place through reuse_for(). After that, the object is thread-safe. Destroying it unloads
/// its libraries and gives up its directory.
class Bundle {
 public:
  /// Reads the manifest and chooses a variant. Nothing is written yet.
  Bundle(Source& source, Settings settings);
  Bundle(const Bundle&) = delete;
  Bundle& operator=(const Bundle&) = delete;
  ~Bundle();

  /// Unpacks and checks the variant's files, and sets the variables that it declares.
  void unpack(Source& source);

  /// Whether this bundle has the same files as `fresh`, which is not unpacked yet, and the same
  /// settings for where they go and how they load. An overridden bundle is never reused.
  [[nodiscard]] bool can_be_reused_for(const Bundle& fresh) const;

  /// Makes this bundle, whose handles have all been released, serve the open that created `fresh`.
  /// The libraries that are loaded now can never be unloaded, because their code may still be in
  /// use. Returns false if the directory can no longer be used.
  bool reuse_for(const Bundle& fresh, Source& source);

  [[nodiscard]] const Location& location() const { return description_.location; }
  /// The manifest as it was packed.
  [[nodiscard]] const Manifest& manifest() const { return description_.manifest; }
  /// The chosen variant, as changed for this host by any fallbacks or override.
  [[nodiscard]] const Variant& variant() const { return resolved_ ? *resolved_ : *packed_; }
  [[nodiscard]] const std::vector<PassedOver>& passed_over() const { return passed_over_; }
  [[nodiscard]] const FileStore& file_store() const { return *store_; }
  /// The variables and Java properties that the variant declares, with ${BUNDLE} replaced.
  [[nodiscard]] const Variables& environment() const { return variables_; }
  [[nodiscard]] const Variables& properties() const { return properties_; }
  [[nodiscard]] std::uint64_t nanoseconds(nb_stage stage) const { return nanoseconds_.at(stage); }
  [[nodiscard]] bool is_loaded(std::size_t file) const;
  [[nodiscard]] bool has_loaded_anything() const;

  /// These return an index into variant().files. load/lookup.hpp has the rules for names.
  [[nodiscard]] std::size_t find_library(std::string_view name) const;
  [[nodiscard]] std::size_t find_file(std::string_view name) const;

  /// Makes sure that a file is at its path, before the caller is given that path.
  void ensure_file(std::size_t file);

  /// Loads libraries with their dependencies. They stay loaded until the bundle is closed.
  void load(const std::vector<std::size_t>& files, const JniLoader& jni_loader = {});

  /// Calls `use` with the Loader, while holding the bundle's lock.
  template <typename Use>
  auto with_loader(Use use) {
    const os::ForkGuard no_forks;
    const std::lock_guard lock(mutex_);
    require_open();
    return with_bundle_name(location(), [&] { return use(*loader_); });
  }

  /// Wraps a call into the JVM so that the bundle's lock is released while it runs. The JVM has
  /// locks of its own, and a JNI_OnLoad may wait for a thread that needs this bundle.
  JniLoader without_lock(const JniLoader& jni_loader);

  /// Loads one library for an nb_library handle. A close() is deferred until release_library().
  const os::Library& acquire_library(std::size_t file);
  /// Releases that handle. With `unload`, it also unloads the libraries that nothing else needs.
  void release_library(std::size_t file, bool unload);

  /// Makes later loads and finds fail. As soon as no library handle is left, unloads the libraries
  /// and gives up the directory. A reused bundle keeps its directory and its `pinned_` files.
  void close();

 private:
  void choose();
  void resolve(const Variant& candidate, bool has_alternative);
  std::optional<VariantProblem> check_variant(const Variant& candidate);
  void require_open() const;
  void load_locked(const std::vector<std::size_t>& files, const JniLoader& jni_loader);
  void ensure_files_to_load(const std::vector<std::size_t>& files);
  std::optional<std::string> answer_dlopen(const DlopenCall& call);
  void unload_all_but(const std::vector<std::size_t>& files);
  void finish_closing();

  std::array<std::atomic<std::uint64_t>, NB_STAGE_LOAD + 1> nanoseconds_{};
  Settings settings_;
  const Description description_;
  /// The chosen variant in the manifest, and a changed copy of it if this host needs one.
  const Variant* packed_ = nullptr;
  std::optional<Variant> resolved_;
  std::vector<PassedOver> passed_over_;
  std::optional<FileIndex> index_;
  Variables variables_;
  Variables properties_;

  const std::shared_ptr<BundleAccess> access_ = std::make_shared<BundleAccess>();
  std::recursive_timed_mutex& mutex_ = access_->mutex;
  // These are destroyed in reverse order, so libraries are unloaded before their files go.
  std::optional<SystemLibraries> system_;
  std::optional<FileStore> store_;
  std::optional<Environment> environment_;
  std::optional<Loader> loader_;

  /// For each file, how often the program has loaded it and not unloaded it.
  std::vector<std::size_t> load_counts_;
  /// The files whose load is under way. A library's constructors may call back into the bundle to
  /// unload other libraries or to close it, and these files must survive that.
  std::multiset<std::size_t> loading_;
  /// The files that bundled libraries opened with dlopen. They stay loaded until close().
  std::set<std::size_t> dlopened_;
  /// Set by reuse_for(): the files that an earlier open loaded, which must never be unloaded.
  std::optional<std::vector<std::size_t>> pinned_;
  std::size_t library_handles_ = 0;
  bool is_unloading_ = false;
  std::atomic<bool> closed_ = false;  ///< Atomic, because a find reads it without the lock.
};

}  // namespace nb
