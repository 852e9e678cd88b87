#include "directory/cache.hpp"

#include "base/text.hpp"
#include "format/file_names.hpp"
#include "unpack/recheck.hpp"
#include "unpack/unpack.hpp"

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

void require_safe_folder(const std::string& path) {
  const os::Status status = os::status(path);
  if (status.kind != os::Kind::directory) {
    throw os::FileError(path + " is not a folder");
  }
  if (!status.trusted_owner || status.others_can_write) {
    throw Error(
        NB_UNSAFE_CACHE,
        "the cache is not safe to load from: " +
            (status.trusted_owner ? "other users can write to " + printable(path)
                                  : printable(path) + " belongs to another user") +
            detail("fix",
                   "point NATIVEBUNDLE_CACHE (or the cache option) at a folder that belongs "
                   "to this user or root, and that nobody else can write"));
  }
}

void make_folders(const std::string& path, os::Readers readers) {
  if (!path.empty() && os::status(path).kind == os::Kind::missing) {
    if (const std::string above = os::parent(path); above != path) {
      make_folders(above, readers);
    }
    os::make_directory(path, readers);
  }
}

/// Puts a folder of the entry back if it is gone, or something else has taken its place.
void restore_folder(const std::string& path) {
  const os::Kind kind = os::status(path).kind;
  if (kind != os::Kind::directory) {
    if (kind != os::Kind::missing) {
      os::remove_tree(path);
    }
    os::make_directory(path, os::Readers::everyone);
  }
  require_safe_folder(path);
}

bool looks_right(const std::string& entry, const File& file) {
  const std::string path = os::join(entry, file.name);
  const os::Status status = os::status(path);
  bool right = status.kind == os::Kind::file && status.trusted_owner && !status.others_can_write;
  for (const std::string& other_name : file.other_names) {
    right = right && os::same_file(path, os::join(entry, other_name));
  }
  return right;
}

FileList damaged_files(const std::string& entry, const Variant& variant) {
  FileList damaged;
  FileList to_hash;
  std::vector<Expected> expected;
  for (const std::string& folder : folders_in(variant)) {
    restore_folder(os::join(entry, folder));
  }
  for (const File* file : all_files(variant)) {
    if (looks_right(entry, *file)) {
      to_hash.push_back(file);
      expected.push_back({os::join(entry, file->name), &file->content});
    } else {
      damaged.push_back(file);
    }
  }
  for (const std::size_t index : find_mismatches(expected)) {
    damaged.push_back(to_hash[index]);
  }
  return damaged;
}

std::vector<std::string> damaged_links(const std::string& entry, const Variant& variant) {
  std::vector<std::string> names;
  for (const auto& [name, folder] : variant.links) {
    if (!os::same_file(os::join(entry, name), os::join(entry, folder))) {
      names.push_back(name);
    }
  }
  return names;
}

/// Renames a fresh file over a damaged one, which other processes may have mapped.
void move_into_entry(const std::string& staging, const std::string& entry,
                     const std::string& name) {
  const std::string target = os::join(entry, name);
  if (os::status(target).kind == os::Kind::directory) {
    os::remove_tree(target);
  }
  os::replace_file(os::join(staging, name), target);
}

}  // namespace

std::string prepare_cache(const std::string& folder, os::Readers readers) {
  make_folders(folder, readers);
  std::string path = os::real_path(folder);
  require_safe_folder(path);
  return path;
}

std::unique_ptr<Directory> open_in_cache(const std::string& cache, Source& source,
                                         const Location& location, const Variant& variant,
                                         const Log& log) {
  const std::string entry =
      os::join(cache, cache_entry_name(location.bundle, identity_of(variant)));
  const auto stage = [&](const FileList& files) {
    std::unique_ptr<Directory> staging = Directory::create(cache);
    unpack(source, location, files, staging->path(), os::Readers::everyone);
    link_folders(variant, staging->path(), os::Readers::everyone);
    return staging;
  };

  // Nothing is synced to disk: what a power cut tears, the next start finds by its hashes.
  if (os::status(entry).kind == os::Kind::missing) {
    std::unique_ptr<Directory> staging = stage(all_files(variant));
    os::set_readers(staging->path(), os::Readers::everyone);
    if (staging->publish(entry)) {
      return staging;
    }
  }
  restore_folder(entry);
  std::unique_ptr<Directory> directory = Directory::use(entry);
  const FileList damaged = damaged_files(entry, variant);
  const std::vector<std::string> links = damaged_links(entry, variant);
  if (!damaged.empty() || !links.empty()) {
    log.warn("restoring " + counted(damaged.size() + links.size(), "changed or missing file") +
             " in " + entry + ", starting with " +
             printable(damaged.empty() ? links.front() : damaged.front()->name));
    const std::unique_ptr<Directory> staging = stage(damaged);
    for (const File* file : damaged) {
      for (const std::string& name : file->all_names()) {
        move_into_entry(staging->path(), entry, name);
      }
    }
    for (const std::string& name : links) {
      move_into_entry(staging->path(), entry, name);
    }
  }
  return directory;
}

}  // namespace nb
