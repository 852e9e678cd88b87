#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "directory/directory.hpp"
#include "format/closure.hpp"
#include "format/manifest.hpp"
#include "os/library.hpp"
#include "settings.hpp"

namespace nb {

/// Has the JVM load a JNI library. Returns its complaint if that fails.
using JniLoader = std::function<std::optional<std::string>(const std::string& path)>;

/// Loads an unpacked variant's libraries, dependencies first, and unloads them on destruction.
/// It is not thread-safe, but a library's start-up code may call back into it.
class Loader {
 public:
  Loader(const Variant& variant, std::string directory, const Settings& settings);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  /// Loads all of `closure`. A clash is found before any of it is loaded. After any other failure,
  /// what did load stays, since its code has run. `jni_loader` may be empty.
  void load(const Closure& closure, const JniLoader& jni_loader);

  /// Unloads whatever is not in `closure`, importers first.
  void keep_only(const Closure& closure);

  [[nodiscard]] bool is_loaded(std::size_t file) const;
  [[nodiscard]] bool has_loaded_anything() const;
  /// Only for a file that was loaded, and not by the JVM.
  [[nodiscard]] const os::Library& library(std::size_t file) const;

 private:
  struct Slot {
    std::optional<os::Library> library;
    bool loaded_by_jvm = false;
  };
  /// For each file, the copy from elsewhere to which its importers bind.
  using StandIns = std::map<std::size_t, os::Library>;

  StandIns find_stand_ins(const Closure& closure);
  void accept_or_refuse(const os::Library& loaded, const Need& need, const std::string& chain);
  void load_file(std::size_t file, const Closure& closure, const JniLoader& jni_loader);
  void check_not_redirected(std::size_t file);
  [[nodiscard]] std::string path_of(std::size_t file) const;

  const Variant& variant_;
  const std::string directory_;
  const Settings& settings_;
  std::vector<Slot> slots_;
  /// The paths of stand-ins that were judged fit, so that each is hashed and reported once.
  std::set<std::string> accepted_;
  /// Other bundles' directories, which must stay while we share a library from them.
  std::map<std::string, std::unique_ptr<Directory>> shared_directories_;
};

}  // namespace nb
