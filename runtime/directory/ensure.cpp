// The part of FileStore that finds the files which are missing or have changed, and replaces them
// while other processes may be using the rest. On-demand files, files that a temp cleaner removed
// and damaged files in a cache all go through update().
#include <algorithm>

#include "base/names.hpp"
#include "base/text.hpp"
#include "directory/cache.hpp"
#include "directory/file_store.hpp"
#include "directory/pruning.hpp"
#include "format/file_names.hpp"
#include "os/forks.hpp"
#include "os/host.hpp"
#include "os/library.hpp"
#include "unpack/recheck.hpp"

namespace nb {
namespace {

/// Whether the process has switched to a user who may not enter the directory, as by setuid().
bool is_closed_to_this_user(const std::string& directory) {
  return os::status(os::join(directory, ".")).denied && os::status(directory).trusted_owner;
}

/// Whether one of the file's names is gone. A file that this user may not see is not missing.
bool is_missing(const std::string& folder, const File& file) {
  const std::vector<std::string> names = file.all_names();
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    const std::string path = os::join(folder, name);
    return os::kind_following_links(path) != os::Kind::file && !os::status(path).denied;
  });
}

bool has_any_name_on_disk(const std::string& folder, const File& file) {
  const std::vector<std::string> names = file.all_names();
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    return os::status(os::join(folder, name)).kind != os::Kind::missing;
  });
}

/// Returns the subfolders that are not real directories, or whose parent is not. A symlink in a
/// folder's place could lead anywhere, so nothing below it counts as present. Throws
/// NB_UNSAFE_CACHE if other users can write to one of the folders.
std::set<std::string> find_lost_subfolders(const std::string& folder,
                                           const std::set<std::string>& subfolders) {
  require_safe_folder(folder, os::status(folder));
  std::set<std::string> lost;
  for (const std::string& name : subfolders) {
    const std::string path = os::join(folder, name);
    const os::Status status = os::status(path);
    if (status.kind != os::Kind::directory || lost.contains(folder_of(name))) {
      lost.insert(name);
    } else {
      require_safe_folder(path, status);
    }
  }
  return lost;
}

bool all_names_lead_to(const File& file, const std::string& folder,
                       const std::set<std::string>& lost_subfolders) {
  const std::vector<std::string> names = file.all_names();
  return std::all_of(names.begin(), names.end(), [&](const std::string& name) {
    return !lost_subfolders.contains(folder_of(name)) &&
           (name == file.name ||
            os::same_file(os::join(folder, file.name), os::join(folder, name)));
  });
}

FolderLinks find_broken_links(const std::string& folder, const Variant& variant) {
  FolderLinks broken;
  for (const auto& [name, target] : variant.links) {
    const std::string path = os::join(folder, name);
    if (!os::same_file(path, os::join(folder, target)) && !os::status(path).denied) {
      broken.emplace(name, target);
    }
  }
  return broken;
}

/// On-demand files that have simply not been unpacked yet are not worth a warning.
void warn_of_restoring(const std::string& folder, const FileList& files, const FolderLinks& links,
                       const Log& log) {
  std::vector<std::string> names;
  for (const File* file : files) {
    if (!file->on_demand || !is_missing(folder, *file)) {
      names.push_back(file->name);
    }
  }
  for (const auto& [name, target] : links) {
    names.push_back(name);
  }
  if (!names.empty()) {
    log.warn("restoring " + counted(names.size(), "changed or missing file") + " in " + folder +
             ", starting with " + printable(names.front()));
  }
}

/// A rename never writes to a file that some process has mapped, and nobody sees half a file.
void move_into(const std::string& folder, const std::string& staging, const FileList& files,
               const FolderLinks& links) {
  const auto move = [&](const std::string& name) {
    const std::string target = os::join(folder, name);
    if (os::status(target).kind == os::Kind::directory) {
      os::remove_tree(target);
    }
    os::replace_file(os::join(staging, name), target);
  };
  for (const File* file : files) {
    for (const std::string& name : file->all_names()) {
      move(name);
    }
  }
  for (const auto& [name, target] : links) {
    move(name);
  }
}

}  // namespace

void FileStore::ensure(const std::vector<std::size_t>& files, nb_code code, OtherFiles others) {
  const os::ForkGuard while_locked;  // A nested guard: see ForkGuard::yield_to_fork().
  const std::lock_guard lock(mutex_);
  if (!is_active()) {
    return;
  }
  FileList needed;
  for (const std::size_t index : files) {
    if (variant_.files[index].host_path.empty()) {
      needed.push_back(&variant_.files[index]);
    }
  }
  const bool had_lost_lock = !needed.empty() && provide(needed, code);
  if (had_lost_lock || others == OtherFiles::restore) {
    restore_all_but(needed);
  }
}

/// Updates the files that the caller needs, and explains any failure. Returns whether the directory
/// had to be locked again.
bool FileStore::provide(const FileList& needed, nb_code code) {
  const File* on_demand = nullptr;
  for (const File* file : needed) {
    if (state_of(file).unrequested) {
      on_demand = file;
      state_of(file).checked = false;
    }
  }
  const auto cannot_restore = [&](const Error& cause) {
    const auto unchecked = std::find_if(needed.begin(), needed.end(),
                                        [&](const File* file) { return !state_of(file).checked; });
    const File& file = unchecked == needed.end() ? *needed.front() : **unchecked;
    return Error(
        code, printable(file.name) + " has vanished since it was unpacked, and cannot be restored" +
                  detail("file", printable(path_of(file))) +
                  detail("because", indented(cause.what())) +
                  detail("fix",
                         "start the program again; load all that it needs at its start, or keep "
                         "temp cleaners away with NATIVEBUNDLE_TMPDIR or NATIVEBUNDLE_CACHE"));
  };
  try {
    const bool had_lost_lock = relock_directory();
    update(needed, Request::all, nullptr);
    return had_lost_lock;
  } catch (const os::FileError& error) {
    if (on_demand == nullptr) {
      throw cannot_restore(error);
    }
    const char* fix = cached()
                          ? "fill the cache with nbpack extract --cache, which unpacks everything"
                          : "make room there, or set NATIVEBUNDLE_TMPDIR";
    throw Error(code, "cannot unpack " + printable(on_demand->name) +
                          ", which is on demand: " + printable(error.what()) + detail("fix", fix));
  } catch (const Error& error) {
    if (on_demand != nullptr || error.code() == NB_INTERNAL) {
      throw;
    }
    throw cannot_restore(error);
  }
}

/// `needed` have just been updated. They must be in the variant's order, for the binary search.
void FileStore::restore_all_but(const FileList& needed) {
  if (std::chrono::steady_clock::now() < next_full_check_) {
    return;
  }
  FileList others = all_files(variant_);
  std::erase_if(others, [&](const File* file) {
    return std::binary_search(needed.begin(), needed.end(), file);
  });
  try {
    relock_directory();
    update(others, Request::none, nullptr);
  } catch (const Error& error) {
    if (error.code() == NB_INTERNAL) {
      throw;
    }
    settings_.log.warn("files have vanished from " + path_ +
                       ", and cannot be restored: " + error.what());
  }
  postpone_full_check();
}

/// Looking for thousands of files at each of many loads would take longer than the loads, so a
/// large bundle is searched for vanished files at most once a second.
void FileStore::postpone_full_check() {
  constexpr std::size_t few_files = 200;
  next_full_check_ = std::chrono::steady_clock::now() +
                     std::chrono::seconds(variant_.files.size() > few_files ? 1 : 0);
}

bool FileStore::reuse(Source& source) {
  const std::lock_guard lock(mutex_);
  if (!is_active() ||
      (directory_ && (!directory_->is_held() || is_closed_to_this_user(directory_->path())))) {
    return false;
  }
  for (FileState& state : states_) {
    state = {.unrequested = state.unrequested && source.reopener(), .checked = false};
  }
  try {
    if (cached()) {
      prepare_cache_to_run(os::parent(directory_->path()));
      record_use(directory_->path());
      stamps_ = Stamps(path_, settings_);  // The cache check setting may have changed.
    }
    update(all_files(variant_), Request::none, &source);
  } catch (const Error&) {  // The caller unpacks anew, and reports the error if it recurs.
    return false;
  }
  reopen_ = source.reopener();
  return true;
}

/// Finds those of the files that are missing or wrong, and unpacks them again. If `source` is null,
/// the bundle is reopened when a file has to be read from it.
void FileStore::update(const FileList& files, Request request, Source* source) {
  FileList unchecked;
  FileList bad;
  for (const File* file : files) {
    if (!state_of(file).checked && !is_sealed(*file)) {
      unchecked.push_back(file);
    } else if (is_required(file, request) && has_vanished(*file)) {
      bad.push_back(file);
    }
  }
  if (!unchecked.empty()) {
    const FileList changed = find_changed_files(unchecked, request);
    bad.insert(bad.end(), changed.begin(), changed.end());
  }
  for (const File* file : bad) {
    state_of(file).checked = false;
  }
  const FolderLinks links = directory_ ? find_broken_links(path_, variant_) : FolderLinks();
  if (!bad.empty() || !links.empty()) {
    replace(bad, links, source);
  }
  for (const File* file : files) {
    state_of(file) = {.unrequested = !is_required(file, request), .checked = true};
  }
}

bool FileStore::has_vanished(const File& file) const {
  if (kind_ == Kind::memory_only) {
    // The loader still knows a loaded library by its path, even if the descriptor was closed.
    return memory_.is_closed(file) && !os::Library::find_loaded(path_of(file));
  }
  return memory_.is_closed(file) || is_missing(path_, file);
}

/// Returns the files that are missing, differ from their hashes, or can be written by other users.
/// An unrequested file may be absent. If an earlier run has left it in the cache, it is checked
/// too, because loaded code could open it without asking for it.
FileList FileStore::find_changed_files(const FileList& files, Request request) {
  const std::set<std::string> lost = find_lost_subfolders(path_, folders_in(variant_, files));
  FileList changed;
  std::vector<std::pair<const File*, os::Status>> to_hash;
  std::vector<Expected> expected;
  for (const File* file : files) {
    const std::string path = os::join(path_, file->name);
    const os::Status status = os::status(path);
    if (!is_safe_file(status) || !all_names_lead_to(*file, path_, lost)) {
      if (is_required(file, request) || has_any_name_on_disk(path_, *file)) {
        changed.push_back(file);
      }
    } else if (!stamps_.can_skip_hashing(*file, status, is_required(file, request))) {
      to_hash.emplace_back(file, status);
      expected.push_back({path, &file->content, path_});
    }
  }

  const std::vector<std::size_t> mismatches = find_mismatches(expected);
  for (std::size_t index = 0; index < to_hash.size(); ++index) {
    const auto& [file, status] = to_hash[index];
    if (std::binary_search(mismatches.begin(), mismatches.end(), index)) {
      changed.push_back(file);
    } else {
      stamps_.record(*file, status);
    }
  }
  stamps_.save();
  return changed;
}

void FileStore::replace(const FileList& files, const FolderLinks& links, Source* source) {
  std::unique_ptr<Source> reopened;
  if (source == nullptr && !files.empty()) {
    if (!reopen_) {
      throw Error(NB_IO, "the bundle came from a stream or memory that cannot be read again");
    }
    reopened = reopen_();
    source = reopened.get();
  }
  warn_of_restoring(path_, files, links, settings_.log);
  if (kind_ == Kind::memory_only) {
    memory_.fill(*source, location_, files, "", path_);
    return;
  }
  // A cache entry outlives a crash, so its files are staged in a directory that the sweep removes.
  // A private directory keeps one staging folder for each process that shares it after a fork,
  // because ext4 slows down if a folder is made and removed for each of many files.
  const std::unique_ptr<Directory> beside_entry =
      cached() ? Directory::create(os::parent(directory_->path())) : nullptr;
  const std::string staging =
      cached() ? beside_entry->path()
               : os::join(directory_->path(), "staging-" + std::to_string(os::process_id()));
  try {
    os::make_directory(staging, os::Readers::owner);
    write(source, files, links, staging);
    ensure_subfolders(path_, folders_for(files, links), readers());
    move_into(path_, staging, files, links);
  } catch (...) {
    os::remove_tree(staging);
    throw;
  }
  stamps_.record_written(files);
}

/// Locks the directory again if a temp cleaner removed it or a daemon closed the lock's descriptor,
/// and returns whether that was needed. Anyone may have made a directory of the same name in the
/// meantime, so this must come before any other use of the path.
bool FileStore::relock_directory() {
  if (!directory_ || is_closed_to_this_user(directory_->path())) {
    return false;
  }
  const bool had_lost_lock = !directory_->is_held();
  if (had_lost_lock) {
    for (FileState& state : states_) {
      state.checked = false;
    }
    next_full_check_ = {};
    if (cached()) {
      prepare_cache_to_run(os::parent(directory_->path()));
      stamps_ = Stamps(path_, settings_);
    }
    directory_->relock(readers());
  }
  if (path_ != directory_->path()) {  // They are equal in a cache entry from release 0.2.0.
    prepare_files_folder(directory_->path(), readers());
  }
  return had_lost_lock;
}

bool FileStore::is_taken_by_another_user() {
  const std::lock_guard lock(mutex_);
  if (!directory_ || directory_->is_held()) {
    return false;
  }
  const os::Status status = os::status(directory_->path());
  return status.kind != os::Kind::missing && !status.trusted_owner;
}

}  // namespace nb
