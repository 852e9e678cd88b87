// Keeps the bundles whose last handle was released while they had libraries loaded. That code may
// still be running, so such a bundle must live until exit. The next open of the same bundle reuses
// it; otherwise a program that opens and releases in a loop would pile up directories.
#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "api/boundary.hpp"

namespace nb {
namespace {

struct ReleasedBundles {
  std::mutex mutex;
  std::map<std::string, std::vector<Bundle*>> by_name;  ///< Each list is oldest first.
};

ReleasedBundles& released_bundles() {
  static auto* const all = new ReleasedBundles;  // Never destroyed: their code may run during exit.
  return *all;
}

void keep_or_destroy(Bundle* bundle) noexcept {
  const os::ForkGuard no_forks;
  if (!bundle->has_loaded_anything()) {
    delete bundle;
    return;
  }
  try {
    const std::lock_guard lock(released_bundles().mutex);
    released_bundles().by_name[bundle->location().bundle].push_back(bundle);
  } catch (const std::exception&) {  // Out of memory: the bundle lives on, but cannot be reused.
  }
}

/// Removes and returns the newest released bundle that can be reused for `fresh`, or returns null.
Bundle* take_reusable(const Bundle& fresh) {
  const std::lock_guard lock(released_bundles().mutex);
  std::vector<Bundle*>& bundles = released_bundles().by_name[fresh.location().bundle];
  const auto found = std::find_if(bundles.rbegin(), bundles.rend(), [&](const Bundle* bundle) {
    return bundle->can_be_reused_for(fresh);
  });
  if (found == bundles.rend()) {
    return nullptr;
  }
  Bundle* bundle = *found;
  bundles.erase(std::next(found).base());
  return bundle;
}

}  // namespace

std::shared_ptr<Bundle> reuse_or_unpack(std::unique_ptr<Bundle> fresh, Source& source) {
  if (Bundle* released = take_reusable(*fresh)) {
    std::shared_ptr<Bundle> bundle(released, keep_or_destroy);
    if (bundle->reuse_for(*fresh, source)) {
      return bundle;
    }
  }
  fresh->unpack(source);
  return {fresh.release(), keep_or_destroy};
}

}  // namespace nb
