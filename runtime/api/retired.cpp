#include "api/retired.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "os/forks.hpp"

namespace nb {
namespace {

struct Retired {
  std::mutex mutex;
  std::vector<Bundle*> bundles;
};

Retired& retired() {
  static auto* const all = new Retired;  // never destroyed: its code may run during exit
  return *all;
}

/// Takes the latest one that is the same as `fresh` off the list.
Bundle* take_twin(const Bundle& fresh) {
  const std::lock_guard lock(retired().mutex);
  std::vector<Bundle*>& bundles = retired().bundles;
  const auto twin = std::find_if(bundles.rbegin(), bundles.rend(),
                                 [&](const Bundle* bundle) { return bundle->is_same_as(fresh); });
  if (twin == bundles.rend()) {
    return nullptr;
  }
  Bundle* bundle = *twin;
  bundles.erase(std::next(twin).base());
  return bundle;
}

}  // namespace

void retire(Bundle* bundle) noexcept {
  const os::NoForks no_forks;
  if (!bundle->has_loaded_anything()) {
    delete bundle;
    return;
  }
  try {
    const std::lock_guard lock(retired().mutex);
    retired().bundles.push_back(bundle);
  } catch (const std::exception&) {  // With no memory left, it stays but cannot be found.
  }
}

std::shared_ptr<Bundle> revive(const Bundle& fresh, Source& source) {
  Bundle* twin = take_twin(fresh);
  if (twin == nullptr) {
    return nullptr;
  }
  std::shared_ptr<Bundle> bundle(twin, retire);
  return bundle->take_over(fresh, source) ? bundle : nullptr;
}

}  // namespace nb
