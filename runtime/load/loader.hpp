// The entry point of loading. Bundle has one Loader, which tracks what is loaded and leaves the
// work that depends on the OS to the functions of load/linker.hpp.
#pragma once

#include <list>
#include <map>

#include "directory/directory.hpp"
#include "load/linker.hpp"

namespace nb {

/// Loads an unpacked variant's libraries, and unloads them on destruction. It is not thread-safe,
/// but a library's constructors may call back into it.
class Loader {
 public:
  explicit Loader(LoadContext context);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  /// Loads a library and its dependencies, which bind as they would in one dlopen of the installed
  /// files. After a failure, any library whose code has run stays loaded.
  void load(const LoadRequest& request);

  /// Carries out an intercepted dlopen. See BundleAccess::answer.
  std::optional<std::string> answer(const DlopenCall& call);

  /// Opens and keeps a proxy for a loaded file, and calls `open` with its path. Returns false where
  /// open_proxy() returns nothing.
  bool open_proxy_for_host(std::size_t file, const std::vector<std::string>& hidden,
                           const JniLoader& open);

  /// Unloads whatever is not in `closure`, importers first.
  void keep_only(const Closure& closure);

  [[nodiscard]] bool is_loaded(std::size_t file) const {
    return context_.copies[file].state == Copy::State::loaded;
  }
  [[nodiscard]] bool is_shared(std::size_t file) const { return context_.copies[file].is_shared; }
  /// Whether one of a loaded file's dependencies runs beside another library of its name.
  [[nodiscard]] bool imports_other_copies(std::size_t file) const;
  [[nodiscard]] bool has_loaded_anything() const;
  /// Returns a handle to the copy of a loaded file that its importers use.
  const os::Library& library(std::size_t file);

 private:
  void load_group(const LoadRequest& request);
  void find_system_libraries(const LoadRequest& request);
  void mark_loaded(const Log& log, Group& group);
  void roll_back(const Group& group);
  void forget_if_empty(std::list<Group>::iterator group);

  /// Other bundles' directories, which must stay while we share a library from them.
  std::map<std::string, std::unique_ptr<Directory>> shared_directories_;
  LoadContext context_;
  std::list<Group> groups_;
  /// The handles that library() has opened, by file. They are opened lazily, because opening every
  /// member of a large group would cost as much as loading the group.
  std::vector<LibraryHandle> handles_;
};

}  // namespace nb
