#include "directory/file_store.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "directory/cache.hpp"
#include "directory/pruning.hpp"
#include "directory/roots.hpp"
#include "directory/sweep.hpp"
#include "format/file_names.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

std::string fix_for_no_root(const Settings& settings, std::uint64_t bytes) {
  const std::string folder = "set NATIVEBUNDLE_TMPDIR (or the tmpdir option) to a writable folder";
  const bool has_memory_files = os::platform().starts_with("linux");
  if (settings.memory != NB_MEMORY_NEVER && has_memory_files) {
    return folder + ", which may be mounted noexec, and mount /proc";
  }
  if (settings.memory == NB_MEMORY_ALWAYS) {
    return "set NATIVEBUNDLE_MEMORY (or the memory option) to fallback or never";
  }
  return folder + " that allows execution and has " + size_text(bytes) + " free" +
         (has_memory_files ? ", or set NATIVEBUNDLE_MEMORY=fallback to load from memory" : "");
}

}  // namespace

void FileStore::fill(Source& source) {
  const std::vector<std::string> roots = roots_for(settings_);
  std::vector<std::string> swept = roots;
  if (!settings_.cache.empty()) {
    swept.push_back(settings_.cache);  // A process may have died while it was filling the cache.
  }
  sweep(swept, settings_.log);

  // On-demand files can wait only if the source can be read again later.
  reopen_ = source.reopener();
  for (const File* file : all_files(variant_)) {
    state_of(file).unrequested = file->on_demand && reopen_;
  }
  std::string tried;
  const bool on_disk = settings_.memory != NB_MEMORY_ALWAYS &&
                       (try_cache(source, tried) || try_roots(source, roots, tried));
  if (!on_disk && (settings_.memory == NB_MEMORY_NEVER || !try_memory(source, roots, tried))) {
    throw Error(NB_NO_ROOT, "there is no folder to unpack it into" + tried +
                                detail("fix", fix_for_no_root(settings_, variant_.size())));
  }
  for (FileState& state : states_) {
    state.checked = true;
  }
  postpone_full_check();
}

void FileStore::fill_cache(const std::string& cache, Source& source) {
  kind_ = Kind::cache;
  LockedCacheEntry entry =
      lock_cache_entry(cache, location_.bundle, variant_,
                       [&](const std::string& staging, const std::string& final_folder) {
                         path_ = final_folder;
                         write(&source, required_files(), variant_.links, staging);
                       });
  directory_ = std::move(entry.directory);
  path_ = std::move(entry.folder);
  stamps_ = Stamps(path_, settings_);
  if (entry.is_new) {
    stamps_.record_written(required_files());
    prune_stale_entries(cache, location_.bundle, settings_.log);
  } else {
    update(all_files(variant_), Request::none, &source);
    record_use(directory_->path());
  }
}

void FileStore::use_override(std::string folder) {
  kind_ = Kind::override;
  path_ = std::move(folder);
}

bool FileStore::try_cache(Source& source, std::string& tried) {
  if (settings_.cache.empty()) {
    return false;
  }
  std::string reason;
  try {
    fill_cache(prepare_cache_to_run(settings_.cache), source);
    return true;
  } catch (const os::FileError& error) {
    reason = printable(error.what());
  } catch (const Error& error) {
    if (error.code() != NB_UNSAFE_CACHE) {
      throw;
    }
    reason = error.what();
  }
  kind_ = Kind::private_directory;
  directory_.reset();
  stamps_ = {};
  settings_.log.warn("not using the cache " + printable(settings_.cache) + ": " + reason);
  tried += detail(
      "tried", printable(settings_.cache) + " (the cache): " + reason.substr(0, reason.find('\n')));
  return false;
}

bool FileStore::try_roots(Source& source, const std::vector<std::string>& roots,
                          std::string& tried) {
  RootNeeds needs{0, !in_memory()};
  for (const File* file : required_files()) {
    needs.bytes += is_sealed(*file) ? 0 : file->content.size;
  }
  const auto fill = [&](const std::string& directory) {
    memory_ = {};  // A relocated library may contain a path under the root that failed before.
    path_ = prepare_files_folder(directory, readers());
    write(&source, required_files(), variant_.links, path_);
  };
  directory_ = fill_private_directory(roots, needs, fill, settings_.log, tried);
  return directory_ != nullptr;
}

bool FileStore::try_memory(Source& source, const std::vector<std::string>& roots,
                           std::string& tried) {
  try {
    // If memory files do not work at all, fail here, or each root would be blamed for it.
    os::MemoryFile::create("nativebundle");
    kind_ = Kind::memory_with_links;
    std::string roots_tried;
    if (try_roots(source, roots, roots_tried)) {
      for (const File& file : variant_.files) {
        if (!is_sealed(file) && !file.needs.empty()) {
          settings_.log.warn("the program " + printable(file.name) +
                             " cannot run, since the libraries that it imports are in memory");
        }
      }
      return true;
    }
    if (settings_.memory == NB_MEMORY_ALWAYS) {
      tried = roots_tried;  // Otherwise `tried` lists these roots already.
    }
    kind_ = Kind::memory_only;
    memory_ = {};
    path_ = os::memory_folder;
    // On-demand files cannot wait, because a memory file has no path until it exists.
    std::fill(states_.begin(), states_.end(), FileState{});
    memory_.fill_without_folder(source, location_, variant_);
    return true;
  } catch (const os::FileError& error) {
    tried += detail("tried", "memory: " + printable(error.what()));
    return false;
  }
}

/// Writes files and links into `folder`, which is a new path() or a staging folder for it. `source`
/// may be null if there are only links.
void FileStore::write(Source* source, const FileList& files, const FolderLinks& links,
                      const std::string& folder) {
  ensure_subfolders(folder, folders_for(files, links), readers());
  if (source != nullptr && in_memory()) {
    memory_.fill(*source, location_, files, folder, path_);
  } else if (source != nullptr) {
    unpack(*source, location_, files, files_in(folder, readers()), path_);
  }
  create_links(folder, files, links);
}

void FileStore::release() {
  const std::lock_guard lock(mutex_);
  directory_.reset();
  memory_ = {};
  reopen_ = {};
}

std::string FileStore::path_of(const File& file) const {
  if (!file.host_path.empty()) {
    return file.host_path;
  }
  if (kind_ != Kind::memory_only) {
    return os::join(path_, file.name);
  }
  const std::lock_guard lock(mutex_);
  return memory_.empty() ? "" : memory_.at(file).path();
}

FileList FileStore::required_files() {
  FileList files = all_files(variant_);
  std::erase_if(files, [&](const File* file) { return state_of(file).unrequested; });
  return files;
}

std::set<std::string> FileStore::folders_for(const FileList& files,
                                             const FolderLinks& links) const {
  // A link's target may be any of the variant's folders.
  return links.empty() ? folders_in(variant_, files) : folders_in(variant_);
}

/// Whether the store manages any files. It does not for an override, after release(), or at exit.
bool FileStore::is_active() const {
  return directory_ ? !directory_->is_released() : !memory_.empty();
}

/// A file in memory is sealed against writing, so it never needs to be hashed again.
bool FileStore::is_sealed(const File& file) const {
  return in_memory() && MemoryFiles::goes_in_memory(file);
}

os::Readers FileStore::readers() const {
  return cached() ? os::Readers::everyone : os::Readers::owner;
}

}  // namespace nb
