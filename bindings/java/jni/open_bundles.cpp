#include "open_bundles.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace nb::jni {
namespace {

struct OpenBundles {
  std::mutex mutex;
  std::map<nb_bundle*, std::vector<os::Library>, std::less<>> all;
};

OpenBundles& open_bundles() {
  static auto* const bundles = new OpenBundles;  // never destroyed: the JVM's threads outlive exit
  return *bundles;
}

std::optional<Match> match_name(const nb_bundle* bundle, const std::string& name) {
  const nb_file* file = nullptr;
  if (nb_error* error = nb_bundle_find(bundle, name.c_str(), &file)) {
    const bool ambiguous = nb_error_code(error) == NB_AMBIGUOUS;
    nb_error_free(error);
    return ambiguous ? std::optional(Match{name, ""}) : std::nullopt;
  }
  return file->role == NB_ROLE_DATA ? std::nullopt : std::optional(Match{file->name, file->sha256});
}

std::optional<Match> match_file(const nb_bundle* bundle, const std::string& file) {
  if (auto match = match_name(bundle, file)) {
    return match;
  }
  // An alias is the name as it was given to System.loadLibrary.
  const std::string stem = file.substr(0, file.rfind('.'));
  return match_name(bundle,
                    stem.starts_with("lib") && !file.ends_with(".dll") ? stem.substr(3) : stem);
}

}  // namespace

void add_bundle(nb_bundle* bundle) {
  const std::lock_guard lock(open_bundles().mutex);
  open_bundles().all[bundle];
}

void keep_with_bundle(nb_bundle* bundle, os::Library library) {
  const std::lock_guard lock(open_bundles().mutex);
  open_bundles().all.at(bundle).push_back(std::move(library));
}

void close_bundle(nb_bundle* bundle) {
  std::unique_lock lock(open_bundles().mutex);
  auto entry = open_bundles().all.extract(bundle);
  lock.unlock();
  entry = {};  // outside the lock, since it takes the loader's
  nb_bundle_close(bundle);
  nb_bundle_release(bundle);
}

void close_all_bundles() {
  std::unique_lock lock(open_bundles().mutex);
  std::vector<nb_bundle*> orphans;
  for (const auto& entry : open_bundles().all) {
    orphans.push_back(entry.first);
  }
  lock.unlock();
  std::for_each(orphans.begin(), orphans.end(), close_bundle);
}

std::optional<Match> match_library(const nb_bundle* bundle, const std::string& file) {
  const std::lock_guard lock(open_bundles().mutex);
  return open_bundles().all.contains(bundle) ? match_file(bundle, file) : std::nullopt;
}

bool any_bundle_matches(const std::string& file) {
  const std::lock_guard lock(open_bundles().mutex);
  return std::any_of(open_bundles().all.begin(), open_bundles().all.end(),
                     [&](const auto& entry) { return match_file(entry.first, file).has_value(); });
}

}  // namespace nb::jni
