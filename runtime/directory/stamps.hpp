// Remembers which files in a cache entry have been hashed, so that a later start can skip hashing
// them. A file's stamp is its inode number, size and change time. A write alters it, except
// within the same clock tick; make_newer_than() in stamps.cpp deals with that case.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "format/manifest.hpp"
#include "os/file.hpp"
#include "settings.hpp"
#include "unpack/unpack.hpp"

namespace nb {

/// The file that holds the stamps, in the same folder as the bundle's files. Each line has a stamp,
/// a tab and a file's name. If several lines have the same name, the last one counts.
inline constexpr std::string_view stamps_file_name = ".nb-stamps";

/// The stamps of one cache entry.
///
/// With NB_CACHE_CHECK_STAMP, every file gets a stamp. By default only on-demand files do, so that
/// a start which does not use such a file need not read it. Stamps are not used with trusted keys.
class Stamps {
 public:
  /// Creates a disabled instance, for a directory that is not in a cache.
  Stamps() = default;
  Stamps(std::string folder, const Settings& settings);

  /// Whether the file matches its stamp, and the settings allow relying on that. `is_required`
  /// means that the caller is about to use the file.
  [[nodiscard]] bool can_skip_hashing(const File& file, const os::Status& status, bool is_required);
  /// Stamps a file that has matched its hashes. `status` must have been taken before the hashing.
  void record(const File& file, const os::Status& status);
  /// Stamps files that have just been unpacked, and calls save().
  void record_written(const FileList& files);
  /// Writes the new stamps to disk. A failure, as in a read-only cache, is ignored.
  void save();

 private:
  [[nodiscard]] bool applies_to(const File& file) const {
    return enabled_ && (for_all_files_ || file.on_demand);
  }
  [[nodiscard]] std::string path() const { return os::join(folder_, stamps_file_name); }
  bool matches(const File& file, const os::Status& status);
  void read();

  std::string folder_;
  bool enabled_ = false;
  bool for_all_files_ = false;
  bool has_been_read_ = false;
  std::map<std::string, std::string> stamps_;  ///< By file name.
  /// False if the stamps file is missing or was not accepted, so that save() must make a new one.
  bool can_append_ = false;
  std::string unsaved_lines_;
  std::int64_t latest_unsaved_change_ = 0;
};

}  // namespace nb
