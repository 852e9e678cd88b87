// The folder into which one input archive is unpacked. It rejects names that conflict or that this
// host cannot store, and it turns the archive's symlinks into copies.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "archive/member_names.hpp"
#include "archive/unpack_limits.hpp"
#include "binary/file_cache.hpp"

namespace nb::pack {

/// Returns whether a name can be unpacked on Linux, the most permissive of the build hosts.
bool is_placeable(const std::string& name);

class UnpackedTree {
 public:
  /// A file or a folder to create in place of a symlink. A folder has no `original`.
  struct Copy {
    std::string name;
    std::string original;
  };

  UnpackedTree(const Path& archive, const Path& root, FileCache& files, UnpackLimits& limits)
      : archive_(archive), root_(root), files_(files), limits_(limits) {}

  /// Throws NB_DAMAGED, with the archive's name before `problem`.
  [[noreturn]] void refuse(const std::string& problem) const;
  [[noreturn]] void refuse_duplicate(const std::string& name) const;

  /// Records that the archive has the folders above `name`, without creating them.
  void note_folders_above(const std::string& name);
  [[nodiscard]] bool has_folder(const std::string& name) const { return folders_.contains(name); }
  [[nodiscard]] bool has_file(const std::string& name) const { return sizes_.contains(name); }
  /// Whether a name is the archive's root, one of its folders, or a file that was unpacked.
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] const MemberLinks& links() const { return links_; }

  /// Moves a temporary file to `name`. A name may be repeated only with the same content.
  void add_file(const std::string& name, const Extent& temporary);
  void add_symlink(const std::string& name, const std::string& target);
  /// Returns false if `original` was not unpacked.
  bool add_hard_link(const std::string& name, const std::string& original);

  /// Once all members are added, registers the emulated links and lists the copies that they need.
  /// A link to something that the tree does not have is left out.
  std::vector<Copy> plan_copies();
  void create(const Copy& copy);

 private:
  void require_same(const std::string& name, const Extent& bytes);
  void plan_link(const std::string& name, const std::string& link, std::set<std::string>& above,
                 std::vector<Copy>& copies);
  Path reserve(const std::string& name, bool is_file);

  const Path& archive_;
  const Path& root_;
  FileCache& files_;
  UnpackLimits& limits_;
  std::set<std::string> folders_;
  MemberLinks links_;
  std::map<std::string, std::uint64_t> sizes_;  ///< The size of each unpacked file.
  std::map<std::string, bool> created_;         ///< Whether each name on disk is a file.
};

}  // namespace nb::pack
