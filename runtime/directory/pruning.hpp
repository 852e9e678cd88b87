// Lists the entries of a cache, tracks when each was last used, and removes the stale ones. Used by
// the runtime when it adds an entry, and by `nbpack cache`.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "base/log.hpp"

namespace nb {

struct CacheEntry {
  std::string path;
  std::string bundle;  ///< Empty if the entry holds a shim's core.
};

/// The entries of all bundles and cores, sorted by name.
std::vector<CacheEntry> entries_in(const std::string& cache);

struct EntryUsage {
  std::uint64_t bytes;
  std::chrono::seconds idle;  ///< The time since the entry was last used, accurate to a day.
};

EntryUsage usage_of(const CacheEntry& entry);

/// Whether the entry's contents, and not just its name, show that NativeBundle made it. Only then
/// may it be removed. The check reads files, and their new access times can make the entry look
/// recently used.
bool is_made_by_us(const CacheEntry& entry);

/// Records that an entry was used today, if this user may write to it.
void record_use(const std::string& entry);

/// Removes the bundle's entries that have been idle for 30 days and that no process has locked. It
/// does nothing on a network file system, where another machine's lock may be invisible.
void prune_stale_entries(const std::string& cache, const std::string& bundle, const Log& log);

}  // namespace nb
