#include "directory/pruning.hpp"

#include <algorithm>
#include <ctime>
#include <set>

#include "base/text.hpp"
#include "directory/cached_core.hpp"
#include "directory/directory.hpp"
#include "directory/sweep.hpp"
#include "format/layout.hpp"
#include "os/file.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

constexpr std::int64_t seconds_in_a_day = 24 * 60 * 60;

std::chrono::seconds time_since(std::int64_t time) {
  return std::chrono::seconds(std::max<std::int64_t>(std::time(nullptr) - time, 0));
}

bool is_stale(const CacheEntry& entry) {
  constexpr std::chrono::days longest_idle(30);
  // The first test spares us a look at every file of an entry that its owner has used lately.
  return time_since(os::status(entry.path).written) >= longest_idle &&
         usage_of(entry).idle >= longest_idle;
}

}  // namespace

std::vector<CacheEntry> entries_in(const std::string& cache) {
  std::set<std::string> names;
  os::Listing listing(cache);
  while (const auto name = listing.next()) {
    names.emplace(*name);
  }
  std::vector<CacheEntry> entries;
  for (const std::string& name : names) {
    const std::string bundle(bundle_of_cache_entry(name));
    const std::string path = os::join(cache, name);
    if ((is_valid_name(bundle) || is_core_folder(name)) &&
        os::status(path).kind == os::Kind::directory) {
      entries.push_back({path, bundle});
    }
  }
  return entries;
}

EntryUsage usage_of(const CacheEntry& entry) {
  // The owner records a use in the entry's modification time. Other users, earlier releases and the
  // shims only read some of its files, which most file systems record in the access times.
  std::int64_t last_use = os::status(entry.path).written;
  std::uint64_t bytes = 0;
  for (const auto& [path, status] : files_below(entry.path)) {
    if (status.kind == os::Kind::file) {
      bytes += status.size;
      if (status.read > status.written + seconds_in_a_day) {
        last_use = std::max(last_use, status.read);
      }
    }
  }
  return {bytes, time_since(last_use)};
}

bool is_made_by_us(const CacheEntry& entry) {
  if (entry.bundle.empty()) {  // The folder of a core must hold nothing but the core.
    for (const FoundFile& file : files_below(entry.path)) {
      if (file.path != os::join(entry.path, "libnativebundle_core.so") &&
          file.path != os::join(entry.path, "libnativebundle_core.dylib") &&
          file.path != os::join(entry.path, "nativebundle_core.dll")) {
        return false;
      }
    }
  }
  return holds_unpacked_files(entry.path);
}

void record_use(const std::string& entry) {
  if (time_since(os::status(entry).written) > std::chrono::days(1)) {
    os::touch(entry);
  }
}

void prune_stale_entries(const std::string& cache, const std::string& bundle, const Log& log) {
  if (os::may_hide_locks(cache)) {
    return;
  }
  try {
    for (const CacheEntry& entry : entries_in(cache)) {
      if (entry.bundle == bundle && is_stale(entry) && is_made_by_us(entry) &&
          os::remove_if_dead(entry.path)) {
        log.info("removed " + printable(entry.path) + ", which nobody has used for 30 days");
      }
    }
  } catch (const Error& error) {
    log.debug(std::string("did not prune: ") + error.what());
  }
}

}  // namespace nb
