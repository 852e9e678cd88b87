#include "directory/sweep.hpp"

#include <atomic>
#include <chrono>
#include <limits>
#include <memory>

#include "directory/directory.hpp"
#include "format/platform.hpp"
#include "os/file.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

/// About what one read of a directory returns: a few hundred microseconds.
constexpr std::size_t names_before_start = 500;

/// The process whose background sweep is running, or 0. A forked child has no such thread.
std::atomic<int> sweeping_process{0};

/// Returns whether it reached the listing's end.
bool sweep_names(os::Listing& listing, const std::string& root, std::size_t most, const Log& log) {
  for (std::size_t count = 0; count < most; ++count) {
    const auto name = listing.next();
    if (!name) {
      return true;
    }
    if (is_private_directory_name(*name)) {
      const std::string path = os::join(root, *name);
      if (os::remove_if_dead(path)) {
        log.debug("removed the dead directory " + path);
      }
    }
  }
  return false;
}

void await_background_sweep() {
  if (is_windows(os::platform())) {
    return;  // It has ended every other thread by now.
  }
  for (int waited = 0; waited < 5000 && sweeping_process == os::process_id(); ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

/// Returns false, with `listing` as it was, if the one background sweep cannot be had.
bool sweep_in_background(const std::shared_ptr<os::Listing>& listing, const std::string& root) {
  if (sweeping_process.exchange(os::process_id()) == os::process_id()) {
    return false;
  }
  try {
    [[maybe_unused]] static const bool registered = (os::at_exit(await_background_sweep), true);
    os::start_thread([listing, root] {
      try {
        sweep_names(*listing, root, std::numeric_limits<std::size_t>::max(), {NB_LOG_OFF});
      } catch (const std::exception&) {  // The next start tries again.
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

void sweep(const std::string& root, const Log& log) {
  // The first exception of a process costs more than a whole sweep, so the usual one is avoided.
  if (os::status(root).kind == os::Kind::missing) {
    return;
  }
  try {
    const auto listing = std::make_shared<os::Listing>(root, private_prefix);
    if (!sweep_names(*listing, root, names_before_start, log) &&
        !sweep_in_background(listing, root)) {
      log.debug("left the rest of " + root + " to a later sweep");
    }
  } catch (const os::FileError& error) {
    log.debug(std::string("did not sweep: ") + error.what());
  }
}

}  // namespace nb
