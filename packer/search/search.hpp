// Finds a library by name in folders of the build machine or of a sysroot. resolve/imports.cpp
// decides which folders to search, and in what order.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/file_cache.hpp"
#include "recipe/recipe.hpp"
#include "search/sysroot.hpp"
#include "util/listings.hpp"

namespace nb::pack {

/// A library or a program that was found on disk.
struct FoundLibrary {
  Path path;  ///< The path at which it was found, which may be a symlink.
  Extent bytes;
  const Binary* binary = nullptr;
  std::vector<std::string> link_names;  ///< The library names in its chain of symlinks.
};

/// The outcome of a search so far, with the places tried, for the error message.
struct SearchResult {
  std::optional<FoundLibrary> found;
  std::vector<std::string> searched;
  std::vector<std::string> rejected;  ///< Files of that name for other platforms.
  /// An error message, set if a file of that name is not a valid library. The search stops there,
  /// so that another copy is not silently packed in its place.
  std::string broken;
};

class Search {
 public:
  Search(std::string platform, Path sysroot, FileCache& files);

  /// Looks for `name` in each folder in turn, until `lookup` has a result.
  void look_in(const std::vector<Path>& folders, const std::string& name,
               SearchResult& lookup) const;

  /// Returns the loader's default folders: the sysroot's, or else this machine's if it runs the
  /// same Linux platform. Otherwise there are none.
  [[nodiscard]] const std::vector<Path>& system_folders() const { return system_folders_; }

  /// Returns whether `folder` is one of the system folders, under any path.
  [[nodiscard]] bool is_system_folder(const Path& folder) const;

  /// Returns the folders on this machine that `path` refers to. `path` is a run path of the library
  /// `user`, or the folder part of one of its imports.
  [[nodiscard]] std::vector<Path> folders_for(const std::string& path,
                                              const FoundLibrary& user) const;

  /// Describes `binary`, which was read from `path`, by following the symlinks there.
  [[nodiscard]] FoundLibrary locate(const Path& path, const Binary& binary) const;

 private:
  [[nodiscard]] Path entry_named(const Path& folder, const std::string& name) const;
  [[nodiscard]] std::vector<Path> chain_of_links(const Path& path) const;
  void read_loader_config(const Path& file, int depth);

  std::string platform_;
  Sysroot sysroot_;
  FileCache& files_;
  mutable FolderListings listings_;
  mutable std::map<Path, bool> is_system_folder_;
  std::vector<Path> system_folders_;
};

/// Returns the length of the "$ORIGIN" or "@loader_path" at the start of a path, or 0.
std::size_t origin_prefix(std::string_view path);

/// Returns whether a run path can name this folder. On Linux, ':' and '$' are special in one.
bool is_searchable(std::string_view folder, std::string_view platform);

}  // namespace nb::pack
