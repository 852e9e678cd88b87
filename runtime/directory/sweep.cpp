#include "directory/sweep.hpp"

#include <atomic>
#include <chrono>
#include <limits>
#include <memory>

#include "directory/directory.hpp"
#include "directory/stamps.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

/// How many names in a root the calling thread examines before the background thread takes over.
/// One system call lists about this many, in a few hundred microseconds.
constexpr std::size_t names_before_start = 500;

/// The ID of this process while its background sweep is running, or else 0. It is not a flag,
/// because a forked child inherits the value but not the thread.
std::atomic<int> sweeping_process{0};

struct RootSweep {
  std::string root;
  os::Listing listing;
  /// This process's own directories, which are known to be in use.
  std::shared_ptr<const std::set<std::string>> held;
};

void add_files_below(const std::string& path, int levels_left, std::vector<FoundFile>& files) {
  const os::Status status = os::status(path);
  if (status.kind == os::Kind::directory && levels_left > 0) {
    try {
      os::Listing listing(path);
      while (const auto name = listing.next()) {
        add_files_below(os::join(path, *name), levels_left - 1, files);
      }
      return;
    } catch (const os::FileError&) {  // The folder is being removed, or is another user's.
    }
  }
  files.push_back({path, status});
}

/// Whether a file starts with the magic number of ELF, 64-bit Mach-O or PE.
bool is_native_binary(const std::string& path) {
  try {
    const std::string start = os::File::open(path).text_at(0, 4);
    return start == "\177ELF" || start == "\xcf\xfa\xed\xfe" || start.starts_with("MZ");
  } catch (const os::FileError&) {  // The file is being removed, or is another user's.
    return false;
  }
}

/// Whether a directory with a name like ours really is ours. Every release lets only the owner read
/// its private directories, except one that is about to be renamed into a cache or is on a drive
/// without permissions. Those two are recognised by their contents.
bool is_private_directory(const std::string& path) {
  const os::Status status = os::status(path);
  return status.kind == os::Kind::directory && status.trusted_owner &&
         (!status.others_can_read || holds_unpacked_files(path));
}

/// Sweeps the next `most` names of a root. Returns whether the listing has ended.
bool sweep_names(RootSweep& progress, std::size_t most, const Log& log) {
  for (std::size_t count = 0; count < most; ++count) {
    const auto name = progress.listing.next();
    if (!name) {
      return true;
    }
    if (is_private_directory_name(*name)) {
      const std::string path = os::join(progress.root, *name);
      if (!progress.held->contains(path) && is_private_directory(path) &&
          os::remove_if_dead(path)) {
        log.debug("removed the dead directory " + path);
      }
    }
  }
  return false;
}

/// Runs at exit, and gives the background sweep about five seconds to finish.
void await_background_sweep() {
  for (int waited = 0;
       os::threads_run_at_exit() && waited < 5000 && sweeping_process == os::process_id();
       ++waited) {
    os::sleep_for(std::chrono::milliseconds(1));
  }
}

/// Returns false if a background sweep is already running, or no thread can be started.
bool finish_in_background(const std::shared_ptr<std::vector<RootSweep>>& unfinished) {
  if (sweeping_process.exchange(os::process_id()) == os::process_id()) {
    return false;
  }
  try {
    [[maybe_unused]] static const bool registered = (os::at_exit(await_background_sweep), true);
    os::start_thread([unfinished] {
      for (RootSweep& progress : *unfinished) {
        try {
          sweep_names(progress, std::numeric_limits<std::size_t>::max(), {NB_LOG_OFF});
        } catch (const std::exception&) {  // The next start tries again.
        }
      }
      sweeping_process = 0;
    }).detach();
    return true;
  } catch (const std::exception&) {
    sweeping_process = 0;
    return false;
  }
}

}  // namespace

std::vector<FoundFile> files_below(const std::string& directory) {
  std::vector<FoundFile> files;
  add_files_below(directory, 64, files);
  return files;
}

bool holds_unpacked_files(const std::string& directory) {
  bool has_other_files = false;
  for (const auto& [path, status] : files_below(directory)) {
    const bool is_file = status.kind == os::Kind::file;
    if (is_file && status.size == 0) {
      continue;
    }
    if (is_file && (os::file_name(path) == stamps_file_name || is_native_binary(path))) {
      return true;
    }
    has_other_files = true;
  }
  return !has_other_files;
}

void sweep(const std::vector<std::string>& roots, const Log& log) {
  // A sweep lists this process's own directories too, so sweeping at each open would make opening N
  // bundles cost N * N. A process therefore skips one sweep for every 16 directories that it holds.
  static std::atomic<int> sweeps_to_skip{0};
  if (sweeps_to_skip-- > 0) {
    return;
  }
  const auto held = std::make_shared<const std::set<std::string>>(Directory::paths_in_use());
  sweeps_to_skip = static_cast<int>(held->size() / 16);

  const auto unfinished = std::make_shared<std::vector<RootSweep>>();
  for (const std::string& root : roots) {
    // Listing a missing root would throw, and a process's first exception costs more than a sweep.
    if (os::status(root).kind == os::Kind::missing) {
      continue;
    }
    if (os::may_hide_locks(root)) {
      log.debug("did not sweep " + root + ", since another host may be using it");
      continue;
    }
    try {
      RootSweep progress{root, os::Listing(root, private_prefix), held};
      if (!sweep_names(progress, names_before_start, log)) {
        unfinished->push_back(std::move(progress));
      }
    } catch (const Error& error) {
      log.debug(std::string("did not sweep: ") + error.what());
    }
  }
  if (!unfinished->empty() && !finish_in_background(unfinished)) {
    log.debug("left the rest of " + unfinished->front().root + " to a later sweep");
  }
}

}  // namespace nb
