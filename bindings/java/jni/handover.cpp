#include "handover.hpp"

#include <algorithm>

#include "api/for_jni.hpp"
#include "call.hpp"
#include "hook.hpp"
#include "natives.hpp"
#include "os/host.hpp"

namespace nb::jni {
namespace {

constexpr std::array callback_names{"JNI_OnLoad", "JNI_OnUnload"};

/// The bundles whose files in a cache are in use by some class loader.
struct Claims {
  std::mutex mutex;
  std::vector<const nb_bundle*> bundles;
};

Claims& claims() {
  static auto* const all = new Claims;  // never destroyed: the JVM's threads outlive exit
  return *all;
}

/// A proxy is a generated library that depends on the real one, and is registered in its place. It
/// can hide a JNI_OnLoad or JNI_OnUnload from the JVM by defining one that does nothing.
bool has_proxies() { return os::platform().starts_with("linux"); }

}  // namespace

Handover::Handover(nb_bundle* bundle)
    : bundle_(bundle), registrations_(nb_bundle_info(bundle)->file_count) {}

Handover::~Handover() {
  close();
  nb_bundle_release(bundle_);
}

void Handover::preload(std::size_t file, jclass caller) {
  for_jni::load(bundle_, file, [&](const std::string& stack_stub) {
    // Some libraries need an executable stack, which the JVM must learn of by loading a stub. If
    // the OS refuses the stub, it refuses the real library next, and that error is the clearer one.
    Call::current()->attempt([&] { load_as(caller, stack_stub); });
  });
}

void Handover::load(std::size_t file, jclass caller, std::vector<std::string>& registered_now) {
  std::vector<std::size_t> files = for_jni::closure_of(bundle_, file);
  std::erase_if(files, [&](std::size_t each) { return !is_jni(each) || is_registered(each); });
  // A library without JNI functions needs no claim if the JVM gets a proxy in its place.
  if (nb_bundle_info(bundle_)->cached != 0 && (!files.empty() || !has_proxies())) {
    claim_cached_files();
  }
  preload(file, caller);
  for (auto next = files.begin(); next != files.end(); ++next) {
    // The JNI_OnLoad of an earlier file may have registered this one already.
    if (is_registered(*next) || (next + 1 != files.end() && is_served_by(*next, next[1]))) {
      continue;
    }
    if (!register_file(*next, caller)) {
      for_jni::throw_refusal(bundle_, file, *next, Call::current()->failure);
    }
    registered_now.emplace_back(nb_bundle_file(bundle_, *next)->name);
    const std::lock_guard lock(mutex_);
    // The files that were skipped above are served by this one, so they count as registered.
    std::for_each(files.begin(), next,
                  [&](std::size_t served) { registrations_[served].is_done = true; });
  }
  bool is_visible = is_jni(file) || is_registered(file);
  Call::current()->attempt([&] { is_visible = is_visible || register_file(file, caller); });
  if (!is_visible) {
    call(Call::current()->core, "warn", "(Ljava/lang/String;)V",
         {nb_bundle_file(bundle_, file)->name +
          (" is loaded, but loaderLookup will not see it: " + Call::current()->failure)});
  }
}

std::string Handover::path_in_jvm(std::size_t file, jclass caller) {
  if (!is_any_registered(false) &&
      !register_path(file, nb_bundle_file(bundle_, file)->path, caller)) {
    for_jni::throw_refusal(bundle_, file, file, Call::current()->failure);
  }
  const std::lock_guard lock(mutex_);
  std::string path = registrations_[file].path;
  for (const Registration& other : registrations_) {
    path = path.empty() ? other.path : path;
  }
  return path;
}

bool Handover::reaches_on_load(std::size_t file) {
  const std::vector<std::size_t> files = for_jni::closure_of(bundle_, file);
  return std::any_of(files.begin(), files.end(), [&](std::size_t each) {
    return is_jni(each) && callbacks_of(each).front() != nullptr;
  });
}

bool Handover::is_registered(std::size_t file) {
  const std::lock_guard lock(mutex_);
  return registrations_[file].is_done;
}

bool Handover::is_any_registered(bool only_jni) {
  const std::lock_guard lock(mutex_);
  for (std::size_t file = 0; file < registrations_.size(); ++file) {
    if (!registrations_[file].path.empty() && (is_jni(file) || !only_jni)) {
      return true;
    }
  }
  return false;
}

void Handover::close() {
  Call::current()->attempt([&] { withdraw_properties(bundle_); });
  forget_jvm_libraries(bundle_);
  nb_bundle_close(bundle_);
  const std::lock_guard lock(claims().mutex);
  std::erase(claims().bundles, bundle_);
}

bool Handover::is_jni(std::size_t file) const { return nb_bundle_file(bundle_, file)->jni != 0; }

Handover::Callbacks Handover::callbacks_of(std::size_t file) {
  const os::Library& library = *for_jni::loaded_library(bundle_, file).library;
  return {library.symbol(callback_names[0]), library.symbol(callback_names[1])};
}

/// Throws if another class loader uses the same files in the cache. The JVM has a check of its own,
/// but it forgets a collected loader's library before we can unload that. The next loader would
/// then get the library's old static data.
void Handover::claim_cached_files() {
  const std::string_view directory = nb_bundle_info(bundle_)->directory;
  const std::lock_guard lock(claims().mutex);
  for (const nb_bundle* holder : claims().bundles) {
    if (holder == bundle_) {
      return;
    }
    if (nb_bundle_info(holder)->directory == directory) {
      // OpenBundle.java matches this phrase, which the JVM uses too, and opens a private copy.
      throw Error(NB_LOAD_FAILED, "its cached files are loaded in another classloader");
    }
  }
  claims().bundles.push_back(bundle_);
}

/// Returns whether the JVM would find `file`'s JNI_OnLoad and JNI_OnUnload through `importer`. Only
/// the importer is registered then, as when a program calls System.load on it without a bundle.
bool Handover::is_served_by(std::size_t file, std::size_t importer) {
  const std::vector<std::size_t> imported = for_jni::closure_of(bundle_, importer);
  const Callbacks callbacks = callbacks_of(file);
  return callbacks == callbacks_of(importer) && callbacks != Callbacks{} &&
         std::count(imported.begin(), imported.end(), file) > 0 &&
         !for_jni::loaded_library(bundle_, file).is_shared &&
         !for_jni::loaded_library(bundle_, importer).imports_other_copies;
}

/// Names the callbacks that the JVM would find in `file` but must not run: those that it has got
/// with another library, and any in a library that has no JNI functions of its own.
std::vector<std::string> Handover::callbacks_to_hide(std::size_t file) {
  const Callbacks callbacks = callbacks_of(file);
  std::vector<std::string> hidden;
  const std::lock_guard lock(mutex_);
  for (std::size_t at = 0; at < callbacks.size(); ++at) {
    const auto has_it = [&](const Registration& other) {
      return other.callbacks[at] == callbacks[at];
    };
    if (callbacks[at] != nullptr &&
        (!is_jni(file) || std::any_of(registrations_.begin(), registrations_.end(), has_it))) {
      hidden.emplace_back(callback_names.at(at));
    }
  }
  return hidden;
}

/// Registers a library's own file, or else a proxy for it. Returns false if the JVM refuses.
bool Handover::register_file(std::size_t file, jclass caller) {
  const for_jni::LoadedLibrary loaded = for_jni::loaded_library(bundle_, file);
  const std::vector<std::string> hidden = callbacks_to_hide(file);
  if (!is_jni(file) && !has_proxies() && (loaded.is_shared || !hidden.empty())) {
    // The library stays unregistered. With no proxy, the JVM would load a second copy of it, or run
    // a dependency's JNI_OnLoad again.
    return true;
  }
  // A library with no JNI functions gets a proxy, which leaves its own path free for other class
  // loaders. A JNI library gets one to hide a callback, or to keep lookups away from other copies
  // of its dependencies. But if the bundle is using an equal copy that someone else loaded, the JVM
  // gets our own file.
  const bool wants_proxy =
      !is_jni(file) || (!loaded.is_shared && (!hidden.empty() || loaded.imports_other_copies));
  bool is_accepted = false;
  const auto open = [&](const std::string& path) {
    is_accepted = register_path(file, path, caller);
  };
  if (!wants_proxy || !for_jni::open_proxy(bundle_, file, hidden, open)) {
    open(nb_bundle_file(bundle_, file)->path);
  }
  return is_accepted;
}

/// Calls System.load. If another thread is registering the same library, this uses that thread's
/// path. The JVM then runs JNI_OnLoad once, and makes this thread wait for it.
bool Handover::register_path(std::size_t file, const std::string& proposed, jclass caller) {
  Registration& registration = registrations_[file];
  std::unique_lock lock(mutex_);
  const std::string path =
      registration.path.empty() ? (registration.path = proposed) : registration.path;
  lock.unlock();
  const bool is_accepted = Call::current()->attempt([&] { load_as(caller, path); });
  if (is_accepted) {
    remember_jvm_library(bundle_, path, for_jni::loaded_library(bundle_, file).library->path());
  }
  const Callbacks callbacks = is_jni(file) ? callbacks_of(file) : Callbacks{};
  lock.lock();
  if (is_accepted) {
    registration = {path, true, callbacks};
  } else if (path == proposed || !registration.is_done) {  // keep another thread's success
    registration = {};
  }
  return registration.is_done;
}

}  // namespace nb::jni
