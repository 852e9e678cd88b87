#include "bundle.hpp"

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "choose/cuda.hpp"
#include "choose/fallbacks.hpp"
#include "directory/override.hpp"
#include "os/forks.hpp"

namespace nb {
namespace {

template <typename Function>
class AtScopeExit {
 public:
  explicit AtScopeExit(Function function) : function_(std::move(function)) {}
  AtScopeExit(const AtScopeExit&) = delete;
  AtScopeExit& operator=(const AtScopeExit&) = delete;
  ~AtScopeExit() { function_(); }

 private:
  Function function_;
};

template <typename Stage>
auto timed(std::atomic<std::uint64_t>& nanoseconds, Stage stage) {
  const AtScopeExit add_time([&nanoseconds, start = std::chrono::steady_clock::now()] {
    const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
    nanoseconds += static_cast<std::uint64_t>(took.count());
  });
  return stage();
}

/// Adds `files` to `loading` for as long as the result lives.
auto track_loading(std::multiset<std::size_t>& loading, const std::vector<std::size_t>& files) {
  loading.insert(files.begin(), files.end());
  return AtScopeExit([&loading, &files] {
    for (const std::size_t file : files) {
      loading.erase(loading.find(file));
    }
  });
}

}  // namespace

Bundle::Bundle(Source& source, Settings settings)
    : settings_(std::move(settings)),
      description_(
          timed(nanoseconds_[NB_STAGE_MANIFEST], [&] { return describe(source, settings_); })) {
  choose();
}

Bundle::~Bundle() {
  const std::lock_guard lock(mutex_);
  access_->answer = {};
}

void Bundle::choose() {
  const auto choose_and_resolve = [&] {
    Choice choice = choose_variant(manifest(), settings_.variant, [&](const Variant& candidate) {
      return check_variant(candidate);
    });
    // If no variant is fully usable, the chosen one may not be the one that was resolved last.
    if (const Variant& chosen = manifest().variants[choice.variant]; &chosen != packed_) {
      resolve(chosen, false);
    }
    passed_over_ = std::move(choice.passed_over);
  };
  with_bundle_name(location(), [&] {
    override_for(location().bundle, settings_);  // Refuses an override before any other error.
    timed(nanoseconds_[NB_STAGE_CHOOSE], choose_and_resolve);
  });
  for (const PassedOver& passed : passed_over_) {
    settings_.log.info("passed over variant " + in_quotes(passed.variant) + ": " + passed.reason);
  }
}

/// Makes `candidate` the current variant, and works out which of its files this host will use. Most
/// variants are used as they were packed, and are not copied.
void Bundle::resolve(const Variant& candidate, bool has_alternative) {
  system_.reset();
  resolved_.reset();
  packed_ = &candidate;
  if (override_for(location().bundle, settings_) != nullptr) {
    resolved_ = candidate;  // unpack() fills in the hashes of the override's files.
  } else if (std::any_of(candidate.files.begin(), candidate.files.end(),
                         [](const File& file) { return file.fallback; })) {
    decide_fallbacks(resolved_.emplace(candidate), settings_.system_search, settings_.log);
  }
  system_.emplace(variant(), settings_.system_search, settings_.log, has_alternative);
}

std::optional<VariantProblem> Bundle::check_variant(const Variant& candidate) {
  if (auto unmet = unmet_requirement(candidate.requirements)) {
    return VariantProblem{std::move(*unmet)};
  }
  resolve(candidate, &candidate != &manifest().variants.back());
  const std::vector<std::size_t>& entries = variant().entries;
  std::optional<std::string> problem = system_->provide(Closure(variant(), entries));
  if (!problem) {
    return std::nullopt;
  }
  const auto can_run = [&](std::size_t entry) {
    return !system_->provide(Closure(variant(), {entry}));
  };
  return VariantProblem{std::move(*problem), std::any_of(entries.begin(), entries.end(), can_run)};
}

void Bundle::unpack(Source& source) {
  FileStore& store = store_.emplace(location(), variant(), settings_);
  with_bundle_name(location(), [&] {
    timed(nanoseconds_[NB_STAGE_UNPACK], [&] {
      if (const std::string* folder = override_for(location().bundle, settings_)) {
        store.use_override(apply_override(*folder, location().bundle, *resolved_, settings_.log));
      } else {
        store.fill(source);
      }
    });
    properties_ = with_directory(variant().properties, store.path());
    variables_ = with_directory(variant().environment, store.path());
    // Set the environment variables now, since the program may read one to learn what to load.
    environment_.emplace(variables_, location().bundle, settings_).apply();
  });
  // The GPU is confirmed only now, because the CUDA driver reads variables that the bundle may set.
  if (!variant().requirements.cuda.empty() && !confirm_cuda_device()) {
    environment_.reset();
    store_.reset();
    choose();  // From now on, every variant that requires CUDA is passed over.
    unpack(source);
    return;
  }
  index_.emplace(variant(), location().platform);
  load_counts_.resize(variant().files.size());
  loader_.emplace(LoadContext{manifest().format, variant(), store, settings_, *system_, access_});
  access_->answer = [this](const DlopenCall& call) { return answer_dlopen(call); };
  settings_.log.info("bundle " + in_quotes(location().bundle) + ", variant " +
                     in_quotes(variant().name) + ", is in " +
                     (store.in_memory() ? "memory, under " : "") + store.path());
}

bool Bundle::can_be_reused_for(const Bundle& fresh) const {
  const auto key = [](const Bundle& bundle) {
    const Settings& settings = bundle.settings_;
    return std::tie(bundle.location().bundle, bundle.manifest().version, settings.tmpdir,
                    settings.host_tmpdir, settings.cache, settings.memory, settings.overrides,
                    settings.system_search, settings.refuse_system_copies, bundle.variant());
  };
  return !store_->overridden() && key(*this) == key(fresh);
}

bool Bundle::reuse_for(const Bundle& fresh, Source& source) {
  const os::ForkGuard while_locked;
  const std::lock_guard lock(mutex_);
  settings_ = fresh.settings_;  // The callbacks of the earlier open may no longer be valid.
  system_->log_to(settings_.log);
  for (std::size_t stage = 0; stage < nanoseconds_.size(); ++stage) {
    nanoseconds_[stage] = fresh.nanoseconds_[stage].load();
  }
  if (!timed(nanoseconds_[NB_STAGE_UNPACK], [&] { return store_->reuse(source); })) {
    return false;
  }
  passed_over_ = fresh.passed_over_;
  pinned_.emplace();
  for (std::size_t file = 0; file < load_counts_.size(); ++file) {
    load_counts_[file] = loader_->is_loaded(file) ? 1 : 0;
    if (load_counts_[file] > 0) {
      pinned_->push_back(file);
    }
  }
  closed_ = false;
  environment_->apply();
  settings_.log.info("bundle " + in_quotes(location().bundle) + " is still in " + store_->path());
  return true;
}

bool Bundle::is_loaded(std::size_t file) const {
  const std::lock_guard lock(mutex_);
  return loader_ && loader_->is_loaded(file);
}

bool Bundle::has_loaded_anything() const {
  const std::lock_guard lock(mutex_);
  return loader_ && loader_->has_loaded_anything();
}

void Bundle::require_open() const {
  if (closed_) {
    with_bundle_name(location(), [] { throw Error(NB_CLOSED, "it has been closed"); });
  }
}

std::size_t Bundle::find_library(std::string_view name) const {
  require_open();
  return with_bundle_name(location(), [&] { return index_->find_library(name); });
}

std::size_t Bundle::find_file(std::string_view name) const {
  require_open();
  return with_bundle_name(location(), [&] { return index_->find_file(name); });
}

void Bundle::ensure_file(std::size_t file) {
  // The caller may pass the path of an on-demand plug-in or program to the OS, so its dependencies
  // must be unpacked too.
  const File& found = variant().files[file];
  const bool with_dependencies = found.on_demand && !found.needs.empty();
  with_bundle_name(location(), [&] {
    store_->ensure(with_dependencies ? Closure(variant(), {file}).files() : std::vector{file},
                   NB_IO);
  });
}

void Bundle::load(const std::vector<std::size_t>& files, const JniLoader& jni_loader) {
  const std::lock_guard lock(mutex_);
  load_locked(files, jni_loader ? without_lock(jni_loader) : JniLoader());
  finish_closing();
}

JniLoader Bundle::without_lock(const JniLoader& jni_loader) {
  return [this, jni_loader](const std::string& path) {
    mutex_.unlock();
    const AtScopeExit lock_again([this] { mutex_.lock(); });
    jni_loader(path);
  };
}

const os::Library& Bundle::acquire_library(std::size_t file) {
  const std::lock_guard lock(mutex_);
  load_locked({file}, {});
  const os::Library* library =
      with_bundle_name(location(), [&] { return &loader_->library(file); });
  ++library_handles_;
  return *library;
}

void Bundle::release_library(std::size_t file, bool unload) {
  const std::lock_guard lock(mutex_);
  --library_handles_;
  if (unload) {
    --load_counts_[file];
    std::vector<std::size_t> still_needed(loading_.begin(), loading_.end());
    still_needed.insert(still_needed.end(), dlopened_.begin(), dlopened_.end());
    for (std::size_t index = 0; index < load_counts_.size(); ++index) {
      if (load_counts_[index] > 0) {
        still_needed.push_back(index);
      }
    }
    unload_all_but(still_needed);
  }
  finish_closing();
}

void Bundle::load_locked(const std::vector<std::size_t>& files, const JniLoader& jni_loader) {
  const os::ForkGuard while_locked;  // A nested guard: see ForkGuard::yield_to_fork().
  require_open();
  // A load count alone is not enough: a library that loads itself from its own constructor has a
  // count, although its first load may still fail. A reused bundle (`pinned_`) always asks the
  // loader, since a library that was only a dependency is not yet known by its original name.
  const auto is_done = [&](std::size_t file) {
    return load_counts_[file] > 0 && loader_->is_loaded(file) && !pinned_;
  };
  if (!std::all_of(files.begin(), files.end(), is_done)) {
    with_bundle_name(location(), [&] {
      ensure_files_to_load(files);
      environment_->apply();  // Another bundle may have changed the variables since the open.
      const auto while_loading = track_loading(loading_, files);
      timed(nanoseconds_[NB_STAGE_LOAD], [&] {
        for (const std::size_t file : files) {
          loader_->load({file, settings_.log, jni_loader});
        }
      });
    });
  }
  for (const std::size_t file : files) {
    ++load_counts_[file];
  }
}

void Bundle::ensure_files_to_load(const std::vector<std::size_t>& files) {
  std::vector<std::size_t> needed = Closure(variant(), files).files();
  std::erase_if(needed, [&](std::size_t file) { return loader_->is_loaded(file); });
  store_->ensure(needed, NB_LOAD_FAILED, FileStore::OtherFiles::restore);
}

/// Handles a bundled library's own call of dlopen; see BundleAccess::answer.
std::optional<std::string> Bundle::answer_dlopen(const DlopenCall& call) {
  if (is_unloading_) {
    return std::nullopt;
  }
  const os::ForkGuard while_locked;
  if (call.file && store_->is_taken_by_another_user()) {
    throw Error(NB_CLASH, "someone else has taken the name " + printable(store_->path()));
  }
  const std::vector<std::size_t> files{call.file.value_or(call.caller)};
  const auto while_loading = track_loading(loading_, files);
  // The user's log callback may run only during an API call, and this dlopen may be outside one.
  system_->log_to({NB_LOG_OFF});
  const AtScopeExit log_again([this] { system_->log_to(settings_.log); });
  std::optional<std::string> path =
      with_bundle_name(location(), [&] { return loader_->answer(call); });
  if (path && loader_->is_loaded(files.front())) {
    dlopened_.insert(files.front());
  }
  return path;
}

void Bundle::unload_all_but(const std::vector<std::size_t>& files) {
  // A library's destructor may call dlopen, which must not reach the Loader while it is unloading.
  const bool was_unloading = std::exchange(is_unloading_, true);
  const AtScopeExit restore([&] { is_unloading_ = was_unloading; });
  loader_->keep_only(Closure(variant(), files));
}

void Bundle::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  finish_closing();
}

/// Does the work of close(), once no library handle is left and no load is under way.
void Bundle::finish_closing() {
  if (!closed_ || library_handles_ > 0 || !loading_.empty()) {
    return;
  }
  if (pinned_) {
    unload_all_but(*pinned_);
    return;
  }
  is_unloading_ = true;
  loader_.reset();
  environment_.reset();
  store_->release();
  system_.reset();
}

}  // namespace nb
