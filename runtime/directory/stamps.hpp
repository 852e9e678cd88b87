// Remembering which files of a cache's entry have been hashed, so that they need not be again.
#pragma once

#include <map>
#include <string>

#include "format/manifest.hpp"
#include "os/file.hpp"
#include "settings.hpp"

namespace nb {

/// An entry's stamps. With the stamp check, every file has one. Otherwise only files on demand do:
/// those are hashed when they are asked for, but until then must not lie changed beside the others.
class Stamps {
 public:
  /// None, for a directory that is not in a cache.
  Stamps() = default;
  Stamps(std::string entry, const Settings& settings);

  [[nodiscard]] bool covers(const File& file) const {
    return in_use_ && (for_all_ || file.on_demand);
  }
  /// Whether the file, as `status` finds it, need not be hashed. `is_asked_for` if it is for use.
  [[nodiscard]] bool vouch_for(const File& file, const os::Status& status, bool is_asked_for);
  /// `status` must be from before the hashing, or from after a writing of checked bytes.
  void note(const File& file, const os::Status& status);
  /// Writes what was noted, if the entry may be written.
  void save();

 private:
  void read();
  void write() const;

  std::string entry_;
  bool in_use_ = false;
  bool for_all_ = false;
  bool is_read_ = false;
  /// By the files' names.
  std::map<std::string, std::string> stamps_;
  std::int64_t newest_noted_ = 0;
};

}  // namespace nb
