#include "choose/cuda.hpp"

#include <atomic>

#include "base/text.hpp"
#include "os/host.hpp"
#include "os/library.hpp"

namespace nb {
namespace {

// CUresult values
constexpr int cuda_stub_library = 34;
constexpr int cuda_no_device = 100;

/// The error with which cuInit failed, or 0. A failure is final, because the driver does not retry.
std::atomic<int> cuda_start_result = 0;

/// Loads the driver's library. It is never unloaded, because a driver that has started has threads
/// of its own. Throws os::LoaderError.
const os::Library& cuda_driver() {
  static const auto* const driver =
      new os::Library(os::Library::open_system(os::cuda_driver_name()));
  return *driver;
}

/// Calls one of NVIDIA's functions, which return 0 for success. Returns -1 if the library lacks it.
template <typename... Arguments>
int call_nvidia(const os::Library& library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(library.symbol(name));
  return function == nullptr ? -1 : function(arguments...);
}

/// Counts the GPUs with NVIDIA's management library (NVML), which does not start the driver.
/// Returns nothing if NVML is absent or fails. Only its Linux name is tried: Windows has no fork,
/// so starting the driver does no harm there.
std::optional<unsigned> count_gpus() {
  try {
    static const auto* const nvml = new os::Library(os::Library::open_system("libnvidia-ml.so.1"));
    if (call_nvidia(*nvml, "nvmlInit_v2") != 0) {
      return std::nullopt;
    }
    unsigned count = 0;
    const int result = call_nvidia(*nvml, "nvmlDeviceGetCount_v2", &count);
    call_nvidia(*nvml, "nvmlShutdown");
    return result == 0 ? std::optional(count) : std::nullopt;
  } catch (const os::LoaderError&) {
    return std::nullopt;
  }
}

/// Whether CUDA would see a GPU. Returns nothing if only the driver can tell. The driver reads
/// CUDA_VISIBLE_DEVICES up to the first item that names no device, so the first item decides.
std::optional<bool> has_visible_gpu() {
  const std::string first = split(os::variable("CUDA_VISIBLE_DEVICES").value_or("0"), ',').front();
  if (first.empty() || first.starts_with('-')) {
    return false;
  }
  static const std::optional<unsigned> count = count_gpus();
  const std::vector<unsigned> index = version_numbers(first);
  return count && index.size() == 1 ? std::optional(index.front() < *count) : std::nullopt;
}

/// Checks the driver's version, and that there is a GPU, since the driver also loads without one.
std::optional<std::string> ask_driver(const os::Library& driver, const std::string& version) {
  int found = 0;
  int result = call_nvidia(driver, "cuDriverGetVersion", &found);
  if (result == 0) {
    // The driver gives its version as 1000 * major + 10 * minor.
    const std::string supported =
        std::to_string(found / 1000) + '.' + std::to_string(found % 1000 / 10);
    std::vector<unsigned> needed = version_numbers(version);
    needed.resize(2);
    if (version_numbers(supported) < needed) {
      return "the driver supports CUDA " + supported + ", and " + version + " is needed";
    }
    result = has_visible_gpu().value_or(true) ? cuda_start_result.load() : cuda_no_device;
  }
  switch (result) {
    case 0:
      return std::nullopt;
    case -1:
      return driver.path() + " is not a CUDA driver";
    case cuda_stub_library:
      return driver.path() + " is the CUDA toolkit's stub, not a real driver";
    case cuda_no_device:
      return "the CUDA driver finds no device";
    default:
      return "the CUDA driver does not start: error " + std::to_string(result);
  }
}

}  // namespace

std::optional<std::string> cuda_problem(const std::string& version) {
  try {
    return ask_driver(cuda_driver(), version);
  } catch (const os::LoaderError& error) {
    const std::string name = os::cuda_driver_name();
    return error.absent() ? "there is no CUDA driver: " + name + " is not on this system"
                          : "the CUDA driver does not load: " + std::string(error.what());
  }
}

bool confirm_cuda_device() {
  if (has_visible_gpu().value_or(false)) {
    return true;
  }
  const int result = call_nvidia(cuda_driver(), "cuInit", 0U);
  if (result != 0) {
    cuda_start_result = result;
  }
  return result == 0;
}

}  // namespace nb
