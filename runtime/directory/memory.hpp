// Keeps a variant's libraries in sealed memory files (Linux's memfd), for hosts where no folder
// allows execution. FileStore uses it when the memory setting is "fallback" or "always".
#pragma once

#include <map>
#include <string>

#include "os/memory_file.hpp"
#include "unpack/unpack.hpp"

namespace nb {

class MemoryFiles {
 public:
  /// True for libraries, plug-ins and data that is named like a library. The rest needs a folder.
  static bool goes_in_memory(const File& file);

  /// Unpacks `files`, except those that are already in memory. `folder` gets the data files, and a
  /// symlink for each library; it is empty if there is no folder. `final_folder` is where the
  /// contents of `folder` will be used. Throws os::FileError.
  void fill(Source& source, const Location& location, const FileList& files,
            const std::string& folder, const std::string& final_folder);

  /// Unpacks a whole variant when no folder can be written at all. Throws os::FileError, with the
  /// reason, if the variant cannot work that way.
  void fill_without_folder(Source& source, const Location& location, const Variant& variant);

  [[nodiscard]] bool empty() const { return files_.empty(); }
  [[nodiscard]] const os::MemoryFile& at(const File& file) const { return files_.at(&file); }
  /// Whether the file was in memory, and the program has since closed its descriptor.
  [[nodiscard]] bool is_closed(const File& file) const;

 private:
  std::map<const File*, os::MemoryFile> files_;
  os::MemoryLinkPath link_targets_;
};

}  // namespace nb
