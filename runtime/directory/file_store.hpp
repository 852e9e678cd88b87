// Unpacks the files of an open bundle, and restores them if they vanish. Bundle fills a FileStore
// when it is opened, and calls ensure() before it loads a file for the program or returns its path.
// A bundled library's own dlopen does not call ensure(), so it finds only files that are in place.
// file_store.cpp finds a place for the files, and ensure.cpp checks and restores them.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "directory/directory.hpp"
#include "directory/memory.hpp"
#include "directory/stamps.hpp"
#include "format/layout.hpp"
#include "format/manifest.hpp"
#include "settings.hpp"
#include "source/source.hpp"

namespace nb {

/// Holds the unpacked files of one variant: in a private directory, in the cache or in memory.
/// Once it has been filled, it is thread-safe. The constructor's arguments must outlive it.
class FileStore {
 public:
  FileStore(const Location& location, const Variant& variant, const Settings& settings)
      : location_(location), variant_(variant), settings_(settings) {}

  /// Unpacks and checks the variant in the first place that works: the cache, a private directory
  /// under one of the temp roots, or memory, as far as the settings allow. Throws NB_NO_ROOT.
  void fill(Source& source);
  /// Unpacks into `cache`, which is a result of prepare_cache(). Unless fill() is the caller, that
  /// includes on-demand files. Throws os::FileError or NB_UNSAFE_CACHE if the cache is unusable.
  void fill_cache(const std::string& cache, Source& source);
  /// Instead of unpacking anything, uses the folder that the override setting names.
  void use_override(std::string folder);

  /// The folder that holds the files, or os::memory_folder if they are only in memory.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path_of(const File& file) const;
  [[nodiscard]] bool cached() const { return kind_ == Kind::cache; }
  [[nodiscard]] bool overridden() const { return kind_ == Kind::override; }
  [[nodiscard]] bool in_memory() const {
    return kind_ == Kind::memory_with_links || kind_ == Kind::memory_only;
  }

  /// What ensure() does about the files that it was not asked for. Before a load they are restored
  /// too, because loaded code may open any of them. A failure to do so is only a warning, since the
  /// caller may never need those files.
  enum class OtherFiles { ignore, restore };

  /// Makes sure that these files of the variant are in place. An on-demand file is unpacked and
  /// checked the first time, and a file that has vanished is unpacked again. Throws `code` if a
  /// file cannot be written or restored. `files` must be in ascending order, as a Closure's are.
  void ensure(const std::vector<std::size_t>& files, nb_code code,
              OtherFiles others = OtherFiles::ignore);

  /// Whether a temp cleaner has removed the directory and another user has made one of its name.
  [[nodiscard]] bool is_taken_by_another_user();

  /// Prepares the store for another open of the same bundle: checks the files again, and reads from
  /// `source` from now on. Returns false if the directory can no longer be used.
  bool reuse(Source& source);

  /// Gives up the directory, the memory files and the source. After that, ensure() does nothing.
  void release();

 private:
  enum class Kind {
    private_directory,
    cache,
    override,
    memory_with_links,  ///< A private directory holds the data, and symlinks to the libraries.
    memory_only,
  };

  struct FileState {
    /// The file is on demand and nobody has asked for it yet, so it is allowed to be absent.
    bool unrequested = false;
    /// We have written or checked the file, and have held the directory's lock ever since. For an
    /// unrequested file, the check may only have found it absent, or matched its stamp.
    bool checked = false;
  };

  /// Whether the caller of update() asks for its files, so that on-demand ones are unpacked.
  enum class Request { none, all };

  // Each of these returns false if its place does not work, and appends the reason to `tried`.
  bool try_cache(Source& source, std::string& tried);
  bool try_roots(Source& source, const std::vector<std::string>& roots, std::string& tried);
  bool try_memory(Source& source, const std::vector<std::string>& roots, std::string& tried);

  void write(Source* source, const FileList& files, const FolderLinks& links,
             const std::string& folder);
  bool provide(const FileList& needed, nb_code code);
  void restore_all_but(const FileList& needed);
  void update(const FileList& files, Request request, Source* source);
  FileList find_changed_files(const FileList& files, Request request);
  void replace(const FileList& files, const FolderLinks& links, Source* source);
  bool relock_directory();
  void postpone_full_check();

  [[nodiscard]] FileState& state_of(const File* file) {
    return states_[static_cast<std::size_t>(file - variant_.files.data())];
  }
  [[nodiscard]] bool is_required(const File* file, Request request) {
    return request == Request::all || !state_of(file).unrequested;
  }
  /// Every file but the unrequested ones.
  [[nodiscard]] FileList required_files();
  [[nodiscard]] std::set<std::string> folders_for(const FileList& files,
                                                  const FolderLinks& links) const;
  [[nodiscard]] bool is_active() const;
  [[nodiscard]] bool is_sealed(const File& file) const;
  [[nodiscard]] bool has_vanished(const File& file) const;
  [[nodiscard]] os::Readers readers() const;

  const Location& location_;
  const Variant& variant_;
  const Settings& settings_;
  Kind kind_ = Kind::private_directory;
  std::string path_;

  /// Guards the members below. It is separate from the bundle's lock, so that nb_bundle_find does
  /// not have to wait for a load.
  mutable std::recursive_mutex mutex_;
  std::vector<FileState> states_ = std::vector<FileState>(variant_.files.size());
  std::unique_ptr<Directory> directory_;
  MemoryFiles memory_;
  Stamps stamps_;
  SourceMaker reopen_;  ///< Empty if the source cannot be read again.
  std::chrono::steady_clock::time_point next_full_check_;
};

}  // namespace nb
