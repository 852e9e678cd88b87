#include "load/loader.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

#include "base/text.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

/// Takes the lock that lets one bundle load at a time. Without it, two concurrent loads could both
/// find that no library has a name yet, and both load one. Each copy of the runtime has its own.
///
/// The wait has a timeout to avoid a deadlock: a thread in a library's constructor holds the OS
/// loader's lock, which the holder of this lock may be waiting for. After a timeout the load goes
/// ahead unlocked. On Linux, check_right_files_loaded() then detects a lost race.
std::unique_lock<std::recursive_timed_mutex> lock_process_for_load() {
  struct ProcessLock {
    int process = os::process_id();
    std::recursive_timed_mutex mutex;
    ProcessLock* of_parent = nullptr;  ///< Keeps the parent's lock reachable for leak checkers.
  };
  // The lock is never destroyed, since a load may happen during exit. A forked child makes a new
  // one, because the thread that held its parent's does not exist in the child.
  static std::atomic<ProcessLock*> current{nullptr};
  ProcessLock* lock = current;
  if (lock == nullptr || lock->process != os::process_id()) {
    auto own = std::make_unique<ProcessLock>();
    own->of_parent = lock;
    if (current.compare_exchange_strong(lock, own.get())) {
      lock = own.release();
    }
  }
  return {lock->mutex, std::chrono::system_clock::now() + std::chrono::seconds(2)};
}

/// Releases LoadContext::stub_directory at the end of a call, however the call ends.
class StubDirectoryScope {
 public:
  explicit StubDirectoryScope(const LoadContext& context) : context_(context) {}
  StubDirectoryScope(const StubDirectoryScope&) = delete;
  StubDirectoryScope& operator=(const StubDirectoryScope&) = delete;
  ~StubDirectoryScope() { context_.stub_directory.reset(); }

 private:
  const LoadContext& context_;
};

}  // namespace

Loader::Loader(LoadContext context)
    : context_(std::move(context)), handles_(context_.copies.size()) {}

Loader::~Loader() {
  handles_.clear();
  try {
    for (; !groups_.empty(); groups_.pop_back()) {
      release_group(context_, groups_.back());
    }
  } catch (const std::exception&) {
    // If memory runs out here, the remaining handles are simply closed.
  }
}

void Loader::load(const LoadRequest& request) {
  const StubDirectoryScope stubs(context_);
  // Each global dependency is loaded first, as a group of its own, so that its symbols are global
  // before its importers start.
  const Closure closure(context_.variant, {request.root});
  for (const std::size_t file : closure.files()) {
    if (context_.variant.files[file].global && file != request.root &&
        context_.copies[file].is_absent()) {
      load_group({file, request.log, request.jni_loader, request.is_own_dlopen});
    }
  }
  load_group(request);
}

std::optional<std::string> Loader::answer(const DlopenCall& call) {
  const StubDirectoryScope stubs(context_);
  const Log silent{NB_LOG_OFF};
  if (call.file && !call.only_if_loaded && context_.copies[*call.file].is_absent()) {
    load({*call.file, silent, {}, true, call.bind_now});
  }
  Group group{call.file.value_or(call.caller)};
  std::optional<std::string> path = finish_dlopen(context_, call, group.handles);
  if (!group.handles.empty()) {
    groups_.push_back(std::move(group));
  }
  return path;
}

void Loader::load_group(const LoadRequest& request) {
  const auto group = groups_.insert(groups_.end(), {request.root});
  try {
    const auto lock = lock_process_for_load();
    find_system_libraries(request);
    open_group(context_, request, *group);
    mark_loaded(request.log, *group);
    if (!context_.variant.isolate) {
      publish_names(context_, request, *group);
    }
  } catch (const Error&) {
    roll_back(*group);
    forget_if_empty(group);
    throw;
  }
  forget_if_empty(group);
}

/// Finds the root's system libraries, and unpacks the on-demand files that those import.
void Loader::find_system_libraries(const LoadRequest& request) {
  if (const auto problem = context_.system.provide(Closure(context_.variant, {request.root}))) {
    throw Error(NB_LOAD_FAILED, *problem);
  }
  if (!request.is_own_dlopen) {
    const Closure for_system(context_.variant, context_.system.bundled_imports());
    std::vector<std::size_t> files = for_system.files();
    std::erase_if(files, [&](std::size_t file) { return is_loaded(file); });
    context_.file_store.ensure(files, NB_LOAD_FAILED);
  }
}

/// Marks the files of a group as loaded, and makes the global ones global. It also keeps the
/// directory of each shared library from being removed.
void Loader::mark_loaded(const Log& log, Group& group) {
  for (const std::size_t file : group.files) {
    context_.copies[file].state = Copy::State::loaded;
    if (context_.variant.files[file].global) {
      group.handles.push_back({{}, os::Library::open_global(context_.path_in_use(file))});
    }
    if (is_shared(file)) {
      const std::string path = context_.path_in_use(file);
      log.info("sharing " + printable(path));
      const std::string directory = bundle_directory_of(path);
      if (!directory.empty() && !shared_directories_.contains(directory)) {
        shared_directories_.emplace(directory, Directory::use(directory));
      }
    }
  }
}

/// Resets the files of a failed load. Its handles stay open, since their code may have run.
void Loader::roll_back(const Group& group) {
  for (const std::size_t file : group.files) {
    if (!is_loaded(file)) {
      context_.copies[file].state = Copy::State::absent;
    }
  }
  for (Copy& copy : context_.copies) {
    if (copy.is_absent()) {
      copy = {};
    }
  }
}

void Loader::forget_if_empty(std::list<Group>::iterator group) {
  if (group->handles.empty()) {
    groups_.erase(group);
  }
}

bool Loader::open_proxy_for_host(std::size_t file, const std::vector<std::string>& hidden,
                                 const JniLoader& open) {
  const StubDirectoryScope stubs(context_);
  std::optional<LibraryHandle> proxy = open_proxy(context_, file, hidden, open);
  if (proxy) {
    groups_.emplace_back(Group{file}).handles.push_back(std::move(*proxy));
  }
  return proxy.has_value();
}

bool Loader::imports_other_copies(std::size_t file) const {
  const Closure closure(context_.variant, {file});
  return std::any_of(closure.files().begin(), closure.files().end(), [&](std::size_t needed) {
    return needed != file && context_.copies[needed].runs_beside_other();
  });
}

void Loader::keep_only(const Closure& closure) {
  for (std::size_t file = context_.copies.size(); file-- > 0;) {
    if (!closure.contains(file)) {
      handles_[file] = {};
    } else if (is_loaded(file)) {
      // Open a separate handle, since the group that keeps the file loaded may be dropped below.
      library(file);
    }
  }
  for (auto group = groups_.end(); group != groups_.begin();) {
    --group;
    if (!closure.contains(group->root)) {
      release_group(context_, *group);
      group = groups_.erase(group);
    }
  }
  for (std::size_t file = context_.copies.size(); file-- > 0;) {
    if (!closure.contains(file)) {
      context_.copies[file] = {};
    }
  }
}

bool Loader::has_loaded_anything() const {
  return !groups_.empty() || !std::all_of(context_.copies.begin(), context_.copies.end(),
                                          std::mem_fn(&Copy::is_absent));
}

const os::Library& Loader::library(std::size_t file) {
  const Copy& copy = context_.copies[file];
  LibraryHandle& handle = handles_[file];
  if (copy.is_shared) {
    return *copy.other;
  }
  if (!handle.library && context_.any_runs_beside_other(Closure(context_.variant, {file}))) {
    const StubDirectoryScope stubs(context_);
    handle = open_proxy(context_, file).value_or(LibraryHandle());
  }
  // If the last group opened this file directly, its handle is reused: another dlopen would compare
  // the path with that of every loaded library. That group gets no more handles, so the reference
  // stays valid for as long as the file is loaded.
  if (const Group* last = groups_.empty() ? nullptr : &groups_.back();
      !handle.library && last != nullptr && last->is_direct && last->root == file) {
    return *last->handles.front().library;
  }
  if (!handle.library) {
    handle.library = os::Library::open(context_.path_of(file));
  }
  return *handle.library;
}

}  // namespace nb
