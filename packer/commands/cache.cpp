// nbpack cache list and nbpack cache prune.
#include <iomanip>
#include <iostream>

#include "base/text.hpp"
#include "commands/commands.hpp"
#include "directory/pruning.hpp"
#include "directory/sweep.hpp"
#include "os/directory_lock.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "settings.hpp"

namespace nb::pack {
namespace {

std::string existing_cache(const Path& cache) {
  const std::string folder = cache_folder(cache);
  if (os::kind_following_links(folder) != os::Kind::directory) {
    throw Error(NB_IO, shown(folder) + " is not a folder");
  }
  return os::real_path(folder);
}

std::string name_of_entry(const CacheEntry& entry) { return printable(os::file_name(entry.path)); }

std::string last_used(const EntryUsage& usage) {
  const auto days = std::chrono::floor<std::chrono::days>(usage.idle).count();
  return days == 0 ? "today" : counted(static_cast<std::size_t>(days), "day") + " ago";
}

}  // namespace

std::string cache_folder(const Path& argument) {
  std::string folder = cache_from(text_of(argument));
  if (folder.empty()) {
    throw Error(NB_IO,
                "this user has no folder for caches" + detail("fix", "give the cache's path"));
  }
  return folder;
}

void list_cache(const CacheArguments& arguments) {
  std::uint64_t total = 0;
  for (const CacheEntry& entry : entries_in(existing_cache(arguments.cache))) {
    const EntryUsage usage = usage_of(entry);
    total += usage.bytes;
    std::cout << std::setw(9) << size_text(usage.bytes) << "  used " << std::left << std::setw(13)
              << last_used(usage) << std::right << name_of_entry(entry) << '\n';
  }
  std::cout << std::setw(9) << size_text(total) << "  in all\n";
}

void prune_cache(const CacheArguments& arguments) {
  const std::string cache = existing_cache(arguments.cache);
  if (os::may_hide_locks(cache)) {
    throw Error(NB_IO, shown(arguments.cache) +
                           " is on a shared file system, where another host's use cannot be seen" +
                           detail("fix", "stop all that use it, and remove entries by hand"));
  }
  sweep({cache}, {});
  std::uint64_t freed = 0;
  // Tries to remove an entry. Returns false if it stays and may still hold a bundle.
  const auto remove = [&](const CacheEntry& entry) {
    const EntryUsage usage = usage_of(entry);
    if (usage.idle < std::chrono::days(arguments.older_than_days)) {
      return false;
    }
    if (!is_made_by_us(entry)) {
      std::cout << "kept    " << name_of_entry(entry) << ": only its name is that of an entry\n";
      return true;
    }
    const bool removed = os::remove_if_dead(entry.path);
    freed += removed ? usage.bytes : 0;
    std::cout << (removed ? "removed " : "kept    ") << name_of_entry(entry)
              << (removed ? "\n" : ": it is in use, or not this user's to remove\n");
    return removed;
  };
  const std::vector<CacheEntry> entries = entries_in(cache);
  bool any_stays = false;
  for (const CacheEntry& entry : entries) {
    any_stays = (!entry.bundle.empty() && !remove(entry)) || any_stays;
  }
  // A cached core has no lock that would show it to be in use. Cores are therefore removed only if
  // no bundle remains that may need one to start.
  for (const CacheEntry& entry : entries) {
    if (entry.bundle.empty() && !any_stays) {
      remove(entry);
    }
  }
  std::cout << size_text(freed) << " freed\n";
}

}  // namespace nb::pack
