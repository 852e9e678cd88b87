#include "load/clash.hpp"

#include "base/text.hpp"
#include "directory/directory.hpp"
#include "format/platform.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "unpack/recheck.hpp"

namespace nb {

Rival judge_rival(const os::Library& loaded, const File& file, const std::string& own_path) {
  const std::string path = loaded.path();
  // A library that cannot be unloaded outlives the directory of a bundle that was closed.
  const bool file_matches = find_mismatches({{path, &file.content}}).empty();
  if (file_matches ||
      (os::status(path).kind == os::Kind::missing && loaded.is_image_of(own_path))) {
    return Rival::same_content;
  }
  return is_bundle_directory(os::parent(path)) ? Rival::from_a_bundle : Rival::from_system;
}

std::string describe_clash(Rival rival, const std::string& import, const std::string& loaded_path,
                           const std::string& own_path, const std::string& chain) {
  return "a different " + printable(import) + " is already loaded, from " +
         (rival == Rival::from_a_bundle ? "another bundle" : "the system") +
         detail("loaded", printable(loaded_path)) + detail("bundled", printable(own_path)) +
         detail("needed by", chain);
}

std::string describe_redirection(const std::string& name, const std::string& loaded_path,
                                 const std::string& own_path) {
  return "the OS loaded a different " + printable(name) + " in place of the bundled one" +
         detail("loaded", printable(loaded_path)) + detail("bundled", printable(own_path)) +
         detail("fix", "turn off what redirects the loader, such as DYLD_LIBRARY_PATH or LD_AUDIT");
}

std::string clash_remedy(Rival rival) {
  const std::string side_by_side = is_linux(os::platform())
                                       ? "pack with nbpack build --isolate"
                                       : "give each version of the library a name of its own";
  return detail(
      "fix", side_by_side + ", so that both can be loaded" +
                 (rival == Rival::from_a_bundle ? "; or restart the process, and load only one"
                                                : "; or load the bundle before the system's copy"));
}

}  // namespace nb
