// Removes the private directories that crashed or killed processes have left behind. The runtime
// sweeps before it unpacks a bundle, and nbpack sweeps the folders that it writes to.
#pragma once

#include <string>
#include <vector>

#include "base/log.hpp"
#include "os/file.hpp"

namespace nb {

/// Removes this user's private directories under `roots` that no process holds a lock on. Roots on
/// shared file systems are skipped, since another host's locks may be invisible. In a crowded root,
/// a background thread finishes the job, and gets about five seconds more at exit. A root that
/// cannot be swept is only logged.
void sweep(const std::vector<std::string>& roots, const Log& log);

struct FoundFile {
  std::string path;
  os::Status status;
};

/// Everything below a directory except the folders, following no link. A folder that cannot be
/// listed, or is nested too deeply, is returned in place of its contents.
std::vector<FoundFile> files_below(const std::string& directory);

/// Whether a directory looks like an unpacked bundle of any release: it holds a native binary or a
/// stamps file at some depth, or it holds no bytes at all. A user's own folder can have a name like
/// one of ours, so nothing is removed for its name alone. Reading may change files' access times.
bool holds_unpacked_files(const std::string& directory);

}  // namespace nb
