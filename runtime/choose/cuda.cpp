#include "choose/cuda.hpp"

#include "base/text.hpp"
#include "os/host.hpp"
#include "os/library.hpp"

namespace nb {
namespace {

// CUresult values
constexpr int cuda_stub_library = 34;
constexpr int cuda_no_device = 100;

/// Neither a driver that loads nor its version shows that there is a GPU: only starting it does.
std::optional<std::string> ask_driver(const os::Library& driver, const std::string& version) {
  const auto get_version = reinterpret_cast<int (*)(int*)>(driver.symbol("cuDriverGetVersion"));
  const auto initialize = reinterpret_cast<int (*)(unsigned)>(driver.symbol("cuInit"));
  if (get_version == nullptr || initialize == nullptr) {
    return driver.path() + " is not a CUDA driver";
  }
  int found = 0;
  int result = get_version(&found);
  if (result == 0) {
    const std::string supported =
        std::to_string(found / 1000) + '.' + std::to_string(found % 1000 / 10);
    std::vector<unsigned> needed = version_numbers(version);
    needed.resize(2);
    if (version_numbers(supported) < needed) {
      return "the driver supports CUDA " + supported + ", and " + version + " is needed";
    }
    result = initialize(0);
  }
  switch (result) {
    case 0:
      return std::nullopt;
    case cuda_stub_library:
      return driver.path() + " is the CUDA toolkit's stub, not a real driver";
    case cuda_no_device:
      return "the CUDA driver finds no device";
    default:
      return "the CUDA driver does not start: error " + std::to_string(result);
  }
}

}  // namespace

std::optional<std::string> cuda_obstacle(const std::string& version) {
  const std::string name = os::cuda_driver_name();
  try {
    // Never unloaded: a driver that was started has threads of its own.
    static const auto* const driver = new os::Library(os::Library::open_system(name));
    return ask_driver(*driver, version);
  } catch (const os::LoaderError& error) {
    return error.absent() ? "there is no CUDA driver: " + name + " is not on this system"
                          : "the CUDA driver does not load: " + std::string(error.what());
  }
}

}  // namespace nb
