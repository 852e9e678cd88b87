#include "directory/roots.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "os/file.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

/// Returns the root's real path. Throws os::FileError with the reason if the root cannot meet
/// `needs`.
std::string checked_root(const std::string& root, RootNeeds needs) {
  if (const os::Status status = os::status(root); status.kind == os::Kind::missing) {
    throw os::FileError(status.denied ? "Permission denied" : "does not exist");
  }
  std::string path = os::real_path(root);
  const os::Status status = os::status(path);
  if (status.kind != os::Kind::directory) {
    throw os::FileError("is not a folder");
  }
  if (needs.execution && !os::allows_execution(path)) {
    throw os::FileError("mounted noexec");
  }
  if (const auto space = os::free_space(path); space && *space < needs.bytes) {
    throw os::FileError("not enough space: " + size_text(*space) + " free, " +
                        size_text(needs.bytes) + " needed");
  }
  return path;
}

}  // namespace

std::vector<std::string> roots_for(const Settings& settings) {
  if (!settings.tmpdir.empty()) {
    return {settings.tmpdir};
  }
  std::vector<std::string> roots{settings.host_tmpdir.empty() ? os::temp_folder()
                                                              : settings.host_tmpdir};
  for (std::string& root : os::other_temp_roots()) {
    if (std::find(roots.begin(), roots.end(), root) == roots.end()) {
      roots.push_back(std::move(root));
    }
  }
  // A root in which another user could swap our directory comes last. It is not refused, because a
  // container's only writable folder may be like that, as Kubernetes' emptyDir is.
  std::vector<std::string> safe;
  std::vector<std::string> unsafe;
  for (const std::string& root : roots) {
    (os::lets_others_rename(root) ? unsafe : safe).push_back(root);
  }
  safe.insert(safe.end(), unsafe.begin(), unsafe.end());
  return safe;
}

std::unique_ptr<Directory> fill_private_directory(
    const std::vector<std::string>& roots, RootNeeds needs,
    const std::function<void(const std::string& directory)>& fill, const Log& log,
    std::string& tried) {
  for (const std::string& root : roots) {
    try {
      std::unique_ptr<Directory> directory = Directory::create(checked_root(root, needs));
      if (os::status(directory->path()).others_can_write) {
        throw os::FileError("ignores permissions, so other users could change the files");
      }
      fill(directory->path());
      return directory;
    } catch (const os::FileError& error) {
      const std::string reason = printable(root + ": " + error.what());
      log.info("passed over " + reason);
      tried += detail("tried", reason);
    }
  }
  return nullptr;
}

}  // namespace nb
