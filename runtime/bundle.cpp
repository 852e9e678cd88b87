#include "bundle.hpp"

#include <algorithm>
#include <chrono>

#include "base/text.hpp"
#include "directory/cache.hpp"
#include "directory/roots.hpp"
#include "directory/sweep.hpp"
#include "load/lookup.hpp"
#include "os/host.hpp"
#include "source/find_manifest.hpp"
#include "unpack/unpack.hpp"

namespace nb {
namespace {

template <typename Stage>
void timed(std::atomic<std::uint64_t>& nanoseconds, Stage stage) {
  const auto start = std::chrono::steady_clock::now();
  stage();
  const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
  nanoseconds += static_cast<std::uint64_t>(took.count());
}

/// Runs `action`, and starts the message of any error with the bundle that it is about.
template <typename Action>
auto about(const Location& location, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.code(), "cannot load bundle " + in_quotes(location.bundle) + " (" +
                                  location.platform + "): " + error.what());
  }
}

}  // namespace

Bundle::Bundle(Source& source, Settings settings)
    : settings_(std::move(settings)),
      location_{settings_.name.empty() ? only_bundle_in(source) : settings_.name,
                std::string(os::platform())} {
  about(location_, [&] {
    timed(nanoseconds_[NB_STAGE_MANIFEST], [&] { read(source); });
    timed(nanoseconds_[NB_STAGE_CHOOSE], [&] { choose(); });
    timed(nanoseconds_[NB_STAGE_UNPACK], [&] { place(source); });
  });
  directory_path_ = directory_->path();
  requests_.resize(variant().files.size());
  loader_.emplace(Site{variant(), directory_path_, settings_, *system_});
  settings_.log.info("bundle " + in_quotes(location_.bundle) + ", variant " +
                     in_quotes(variant().name) + ", is in " + directory_path_);
}

void Bundle::read(Source& source) {
  if (!is_valid_name(location_.bundle)) {
    throw Error(NB_INVALID_ARGUMENT, "a bundle's name has " + std::string(name_rule));
  }
  manifest_ = accept_manifest(read_manifest_text(source, location_), source, location_,
                              settings_.trusted_keys);
  if (settings_.version && *settings_.version != manifest_.version) {
    throw Error(NB_WRONG_VERSION, "its version is " + in_quotes(manifest_.version) + ", not " +
                                      in_quotes(*settings_.version) +
                                      detail("source", source.description()));
  }
}

void Bundle::choose() {
  choice_ = choose_variant(manifest_, settings_.variant, [&](const Variant& candidate) {
    if (auto unmet = unmet_requirement(candidate.requirements)) {
      return unmet;
    }
    system_.emplace(candidate, settings_.system_search, settings_.log,
                    &candidate != &manifest_.variants.back());
    return system_->provide(Closure(candidate, candidate.entries));
  });
  for (const PassedOver& passed : choice_.passed_over) {
    settings_.log.info("passed over variant " + in_quotes(passed.variant) + ": " + passed.reason);
  }
}

void Bundle::place(Source& source) {
  const std::vector<std::string> roots = roots_for(settings_);
  std::vector<std::string> swept = roots;
  if (!settings_.cache.empty()) {
    swept.push_back(settings_.cache);  // a process may have died while it was filling it
  }
  sweep(swept, settings_.log);
  cached_ = !settings_.cache.empty() && place_in_cache(source);
  if (!cached_) {
    const auto fill = [&](const std::string& directory) {
      unpack(source, location_, all_files(variant()), directory, os::Readers::owner);
    };
    directory_ = fill_private_directory(roots, variant().size(), fill, settings_.log);
  }
}

bool Bundle::place_in_cache(Source& source) {
  try {
    const std::string cache = prepare_cache(settings_.cache, os::Readers::owner);
    if (!os::allows_execution(cache)) {
      throw os::FileError("it is mounted noexec");
    }
    directory_ = open_in_cache(cache, source, location_, variant(), settings_.log);
    return true;
  } catch (const os::FileError& error) {
    settings_.log.warn("not using the cache " + printable(settings_.cache + ": " + error.what()));
    return false;
  }
}

bool Bundle::is_loaded(std::size_t file) const {
  const std::lock_guard lock(mutex_);
  return loader_ && loader_->is_loaded(file);
}

bool Bundle::has_loaded_anything() const {
  const std::lock_guard lock(mutex_);
  return loader_ && loader_->has_loaded_anything();
}

std::size_t Bundle::find_library(std::string_view name) const {
  return about(location_, [&] { return nb::find_library(variant(), location_.platform, name); });
}

std::size_t Bundle::find_file(std::string_view name) const {
  return about(location_, [&] { return nb::find_file(variant(), location_.platform, name); });
}

void Bundle::load(const std::vector<std::size_t>& files, const JniLoader& jni_loader) {
  const std::lock_guard lock(mutex_);
  load_locked(files, jni_loader);
}

const os::Library& Bundle::begin_use(std::size_t file) {
  const std::lock_guard lock(mutex_);
  load_locked({file}, {});
  const os::Library& library = *about(location_, [&] { return &loader_->library(file); });
  ++uses_;
  return library;
}

void Bundle::end_use(std::size_t file, bool unload) {
  const std::lock_guard lock(mutex_);
  --uses_;
  if (unload) {
    --requests_[file];
    std::vector<std::size_t> requested;
    for (std::size_t index = 0; index < requests_.size(); ++index) {
      if (requests_[index] > 0) {
        requested.push_back(index);
      }
    }
    loader_->keep_only(Closure(variant(), requested));
  }
  finish_closing();
}

void Bundle::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  finish_closing();
}

void Bundle::load_locked(const std::vector<std::size_t>& files, const JniLoader& jni_loader) {
  // A library that loads itself again as it starts is requested, and may yet fail to load.
  const auto is_done = [&](std::size_t file) {
    return requests_[file] > 0 && loader_->is_loaded(file);
  };
  about(location_, [&] {
    if (closed_) {
      throw Error(NB_CLOSED, "it has been closed");
    }
    if (!std::all_of(files.begin(), files.end(), is_done)) {
      timed(nanoseconds_[NB_STAGE_LOAD], [&] { loader_->load(files, jni_loader); });
    }
  });
  for (const std::size_t file : files) {
    ++requests_[file];
  }
}

void Bundle::finish_closing() {
  if (closed_ && uses_ == 0) {
    loader_.reset();
    directory_.reset();
    system_.reset();
  }
}

}  // namespace nb
