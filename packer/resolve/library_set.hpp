// Adds libraries and programs to a plan, each only once, and works out their names in the bundle.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.hpp"
#include "search/search.hpp"

namespace nb::pack {

/// Where one of a library's names comes from. The name whose source comes first in this list
/// becomes the file's name in the bundle, and the other names become links to it.
enum class NameSource {
  real_file,     ///< In an installation, the file that the symlinks beside it lead to.
  command_line,  ///< The user named it.
  import,        ///< Another library imports it by this name.
  folder,        ///< It lies under this name in an input folder or a data folder.
  symlink,       ///< The name only occurs in a chain of symlinks.
  soname,        ///< Only its SONAME or install name has it.
};

/// A library's index here is also its index in the plan. Symlinks to one file count as one library.
/// So do identical copies that share a name, since NuGet and ZIP tools turn symlinks into copies.
class LibrarySet {
 public:
  /// `home` is the folder of the bundle that receives the libraries from outside `install`.
  LibrarySet(Plan& plan, const Install& install, std::string home, const Search& search,
             FileCache& files)
      : plan_(plan), install_(install), home_(std::move(home)), search_(search), files_(files) {}

  /// Adds a library, or only its name if the library is known already. Returns its index.
  /// `data_name` is the name of a library in a data folder.
  std::size_t add(const FoundLibrary& found, NameSource source,
                  std::optional<std::size_t> importer = {}, const std::string& data_name = "");
  /// Gives a library the file name by which it is imported.
  void add_import_name(std::size_t library, const std::string& leaf);

  /// Returns the libraries that an import of this file name may mean. A SONAME counts only if no
  /// file has the name. Plug-ins outside `home` count only with `with_all_plugins`.
  [[nodiscard]] std::vector<std::size_t> named(const std::string& leaf,
                                               bool with_all_plugins) const;
  [[nodiscard]] std::optional<std::size_t> with_bytes(const Extent& bytes) const;

  /// The reference stays valid while more libraries are added.
  [[nodiscard]] const FoundLibrary& found(std::size_t library) const {
    return libraries_[library].found;
  }
  /// Returns the chain of importers by which `library` was first reached, ending with itself.
  [[nodiscard]] std::vector<std::size_t> chain_to(std::size_t library) const;

  /// Writes every library's names into the plan. It can be called again after more are added.
  void assign_names();

 private:
  using Names = std::map<std::string, NameSource>;

  struct Library {
    FoundLibrary found;
    std::string folder;
    std::optional<std::size_t> first_importer;
    Names names = {};
  };

  void add_to_plan(const Library& library, bool keeps_layout);
  [[nodiscard]] Names names_for(const FoundLibrary& found, const std::string& name,
                                bool keeps_layout) const;
  void add_name(std::size_t library, const std::string& name, NameSource source);
  void assign_names(std::size_t library);
  [[nodiscard]] std::string key_of(const std::string& name) const;

  Plan& plan_;
  const Install& install_;
  std::string home_;
  const Search& search_;
  FileCache& files_;
  std::deque<Library> libraries_;
  std::map<Extent, std::size_t> by_bytes_;
  /// These find libraries by their full name in the bundle and by file name, in the order added.
  std::map<std::string, std::vector<std::size_t>> by_name_;
  std::map<std::string, std::vector<std::size_t>> by_leaf_;
};

}  // namespace nb::pack
