// What one dlopen of a library would load, and in which order it would look for symbols.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "load/decide.hpp"
#include "load/site.hpp"
#include "os/linux/elf_image.hpp"

namespace nb {

/// A library in a search scope.
struct Member {
  const os::ElfImage* image = nullptr;
  std::optional<std::size_t> file;  ///< Nothing for the system's.
  /// How a stub names it: a path, or a name that the loader resolves rightly. Empty for a system
  /// library that its importer must find.
  std::string listed;
  /// It is not loaded yet, so its symbols will be bound in this scope.
  bool is_new = false;
  /// The names by which new members import it.
  std::vector<std::string> imported_as;
  bool imported_by_system = false;
  /// The members that it imports itself.
  std::vector<const os::ElfImage*> imports;
};

using Scope = std::vector<Member>;

/// Reads each library once.
class Survey {
 public:
  explicit Survey(const Site& site);

  /// Breadth first, as the loader goes. What only the manifest says is needed comes last: the
  /// providers of symbols that a library uses without importing them.
  Scope scope_of(std::size_t root, const Choices& choices);

  /// Empty if the file is no library, which the loader will say better than we could.
  const os::ElfImage& image_of(std::size_t file);
  const os::ElfImage& image_of(const os::Library& library);
  /// A loaded library, with all that it imports in the end.
  std::vector<const os::ElfImage*> tree_of(const os::Library& library);
  /// What a library's dlopen may ask for, as far as its strings tell. Empty if it never calls that.
  const std::set<std::string_view>& names_opened_by(const os::ElfImage& image);

 private:
  class Walk;
  /// Nothing if it is neither loaded nor awaited.
  const std::optional<Member>& system_member(const std::string& name);

  const Site& site_;
  std::map<std::string, std::vector<std::size_t>, std::less<>> files_by_name_;
  std::map<std::size_t, os::ElfImage> own_;
  std::map<void*, os::ElfImage> loaded_;
  std::map<std::string, os::ElfImage> awaited_;
  std::map<std::string, std::optional<Member>> system_;
  std::map<const os::ElfImage*, std::set<std::string_view>> opened_;
  std::vector<os::Library> held_;
};

}  // namespace nb
