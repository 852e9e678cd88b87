#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "directory/directory.hpp"
#include "format/closure.hpp"
#include "load/decide.hpp"
#include "load/jvm.hpp"
#include "load/linker.hpp"
#include "load/site.hpp"

namespace nb {

/// Loads an unpacked variant's libraries, and unloads them on destruction.
/// It is not thread-safe, but a library's start-up code may call back into it.
class Loader {
 public:
  explicit Loader(Site site);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  /// Loads each of `roots` in turn, as one dlopen of it would. A clash is found before any is
  /// loaded. After any other failure, what did load stays, since its code has run. `jni_loader` may
  /// be empty.
  void load(const std::vector<std::size_t>& roots, const JniLoader& jni_loader);

  /// Gives the JVM a loaded library that is no JNI library, for FFM's lookups.
  void show_to_jvm(std::size_t file, const JniLoader& jni_loader);

  /// Uses the JNI libraries that the JVM has from `earlier`, another directory of the same variant.
  void carry_on_from(const Loader& earlier);

  /// Unloads whatever is not in `closure`, importers first.
  void keep_only(const Closure& closure);

  [[nodiscard]] bool is_loaded(std::size_t file) const {
    return choices_[file].settled && !jvm_.has_refused(file);
  }
  [[nodiscard]] bool has_loaded_anything() const {
    return !groups_.empty() || std::any_of(choices_.begin(), choices_.end(),
                                           [](const Choosing& choice) { return choice.settled; });
  }
  /// The copy of a loaded file that its importers use.
  const os::Library& library(std::size_t file);

 private:
  /// What one root's load holds.
  struct Group {
    std::size_t root;
    std::size_t owner;  ///< It stays as long as this file is needed.
    std::vector<Hold> holds;
  };

  void load(const std::vector<std::size_t>& roots, const JniLoader& jni_loader,
            std::optional<std::size_t> owner);
  void load_early(std::size_t file, std::size_t owner, const JniLoader& jni_loader);
  void open(Group& group, Choices& choices, Linker& linker, const JniLoader& jni_loader,
            std::unique_lock<std::recursive_timed_mutex>& turn);
  void settle(const Closure& closure, Choices& choices);
  std::list<Group>::iterator drop(std::list<Group>::iterator group);

  const Site site_;
  /// Other bundles' directories, which must stay while we share a library from them.
  std::map<std::string, std::unique_ptr<Directory>> shared_directories_;
  /// Only the loaded files have anything here.
  Choices choices_;
  JvmHandover jvm_;
  std::list<Group> groups_;
  /// Opened on demand: a handle to each of a large group's members would cost as much again.
  std::vector<Hold> handles_;
};

}  // namespace nb
