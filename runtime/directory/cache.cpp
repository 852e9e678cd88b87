#include "directory/cache.hpp"

#include <chrono>

#include "base/text.hpp"
#include "directory/mend.hpp"
#include "directory/pruning.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

/// Covers all that ends up on disk, and nothing else: repacking at another level keeps the name.
std::string identity_of(const Variant& variant) {
  Sha256 hash;
  for (const File& file : variant.files) {
    hash.add_field(joined(file.all_names(), "//"));
    hash.add_field(file.can_run() ? "x" : "-");
    hash.add_field(std::to_string(file.content.frames.size()));
    for (const Frame& frame : file.content.frames) {
      hash.add(frame.sha256);
    }
    for (const Flip& flip : file.content.flips) {
      hash.add_field(std::to_string(flip.offset) + ' ' + flip.bits);
    }
  }
  for (const auto& [name, folder] : variant.links) {
    hash.add_field(std::string(name).append("///").append(folder));
  }
  return to_hex(hash.finish());
}

void make_folders(const std::string& path, os::Readers readers) {
  if (!path.empty() && os::status(path).kind == os::Kind::missing) {
    if (const std::string above = os::parent(path); above != path) {
      make_folders(above, readers);
    }
    os::make_directory(path, readers);
  }
}

/// Nothing is synced to disk: what a power cut tears, the next start finds by its hashes.
std::unique_ptr<Directory> fill_entry(const std::string& entry, Source& source,
                                      const Location& location, const Variant& variant,
                                      const FileList& files) {
  std::unique_ptr<Directory> staging = Directory::create(os::parent(entry));
  unpack(source, location, files, staging->path(), os::Readers::everyone);
  link_folders(variant, staging->path(), os::Readers::everyone);
  os::set_readers(staging->path(), os::Readers::everyone);
  return staging->publish(entry) ? std::move(staging) : nullptr;
}

}  // namespace

std::string prepare_cache(const std::string& folder, os::Readers readers) {
  make_folders(folder, readers);
  std::string path = os::real_path(folder);
  require_safe_folder(path, os::status(path));
  return path;
}

std::string prepare_cache_to_run(const std::string& folder) {
  // An image is usually built by root, and run by another user.
  std::string path =
      prepare_cache(folder, os::is_trusted_by_all() ? os::Readers::everyone : os::Readers::owner);
  if (!os::allows_execution(path)) {
    throw os::FileError("it is mounted noexec");
  }
  return path;
}

std::unique_ptr<Directory> open_in_cache(const std::string& cache, Source& source,
                                         const Location& location, const Variant& variant,
                                         const Settings& settings, const FileList& files,
                                         const FileList& waiting) {
  const std::string entry =
      os::join(cache, cache_entry_name(location.bundle, identity_of(variant)));
  Stamps stamps(entry, settings);
  // A pruner has an entry for moments, and then it can be filled again.
  constexpr int attempts = 50;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const os::Status status = os::status(entry);
    if (status.kind == os::Kind::missing) {
      if (std::unique_ptr<Directory> filled = fill_entry(entry, source, location, variant, files)) {
        stamp_written(entry, files, stamps);
        prune_stale_entries(cache, location.bundle, settings.log);
        return filled;
      }
    } else if (status.kind != os::Kind::directory) {
      os::remove_tree(entry);
    } else if (require_safe_folder(entry, status); auto lock = os::DirectoryLock::acquire(entry)) {
      auto directory = std::make_unique<Directory>(entry, std::move(lock));
      const Damage damage{changed_files(entry, variant, files, waiting, stamps),
                          broken_links(entry, variant)};
      if (!damage.empty()) {
        damage.report(entry, settings.log);
        mend(entry, variant, damage, os::Readers::everyone, [&](const std::string& staging) {
          unpack(source, location, damage.files, staging, os::Readers::everyone);
        });
      }
      stamp_written(entry, damage.files, stamps);
      note_use(entry);
      return directory;
    } else {
      os::sleep_for(std::chrono::milliseconds(5));
    }
  }
  throw os::FileError("cannot lock " + entry + ": a clean-up holds it, or this user may not");
}

}  // namespace nb
