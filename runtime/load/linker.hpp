// How this OS's loader is made to carry out a load.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "format/closure.hpp"
#include "load/decide.hpp"
#include "load/site.hpp"
#include "os/handle.hpp"
#include "os/library.hpp"

namespace nb {

/// Has the JVM load `path`, and returns its complaint if that fails. That is the file of `library`,
/// or a stub that stands for it. With no library, it is a stub that the JVM must load before them
/// all.
using JniLoader =
    std::function<std::optional<std::string>(const std::string& library, const std::string& path)>;

/// Keeps libraries loaded.
struct Hold {
  os::Handle file;  ///< A stub that lies in memory.
  std::optional<os::Library> library;
};

/// Why a bundled library cannot run beside its rival.
struct Hindrance {
  std::size_t file;
  std::string why;
};

/// Loads libraries one by one, dependencies first, which is all that Windows and macOS need: there
/// an import names the library that it comes from. elf/groups.cpp does more.
/// It remembers what it has read, so it serves for one load.
class Linker {
 public:
  /// The right one for this OS.
  static std::unique_ptr<Linker> make(const Site& site);

  explicit Linker(const Site& site) : site_(site) {}
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;
  virtual ~Linker() = default;

  /// What the system's libraries that come with `root` import from the bundle.
  virtual std::vector<Need> imported_by_system(std::size_t root, const Choices& choices);

  /// Adds an objection to each of `files` that is to be shared, but would use other symbols or open
  /// other libraries than ours.
  virtual void object_to_sharing(const std::vector<std::size_t>& files, Choices& choices);

  /// What would go wrong in loading `root`, with libraries that run beside their rivals.
  virtual std::optional<Hindrance> hindrance(std::size_t root, const Choices& choices);

  /// Reports whatever else would have other code run than that of `files`. Returns the libraries
  /// that must be loaded early, or a bare dlopen would take another from LD_LIBRARY_PATH.
  virtual std::vector<std::size_t> review(const std::vector<std::size_t>& files,
                                          const Choices& choices);

  /// Loads `root` with all that it needs, into `holds`. `jni_loader` may be empty.
  virtual void open(std::size_t root, const Choices& choices, const JniLoader& jni_loader,
                    std::vector<Hold>& holds);

  /// Looking a symbol up in a loaded library also searches its imports, rivals too. This makes a
  /// front for it that gives our copies, and hides the JNI functions in `hidden`. It calls `use`
  /// with that front's path. Nothing if the OS has no way.
  virtual std::optional<Hold> front(std::size_t file, const Choices& choices,
                                    const std::vector<std::string>& hidden,
                                    const std::function<void(const std::string&)>& use);

  /// Lets go of what open() added for `root`. Libraries that stay loaded keep their bindings.
  virtual void release(std::size_t root, std::vector<Hold>& holds);

 protected:
  [[nodiscard]] const Site& site() const { return site_; }
  /// Loads one file by itself.
  [[nodiscard]] Hold open_alone(std::size_t file, const Closure& closure) const;

 private:
  const Site& site_;
};

/// Whether a library, or one that it needs, runs beside a rival.
bool has_rivals_beside(const Closure& closure, const Choices& choices);

}  // namespace nb
