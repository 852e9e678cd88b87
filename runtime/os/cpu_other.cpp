// Implements cpu_has() for every architecture but x86. Of those, only Arm has named features, and
// only the OS can tell which of them a CPU has.
#include "os/cpu.hpp"

#if defined(_WIN32)
#include "os/windows/win32.hpp"
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#else
#include <sys/auxv.h>
#endif

namespace nb::os {
namespace {

/// A bit of Linux's AT_HWCAP (word 1) or AT_HWCAP2 (word 2). glibc 2.17's headers lack their names.
struct HwcapBit {
  unsigned word = 0;  ///< 0 if the architecture does not have the feature.
  unsigned bit = 0;
};

/// What each OS calls a feature. Windows and macOS answer no for one that they do not know.
struct ArmFeature {
  std::string_view name;
  HwcapBit linux_arm64;
  HwcapBit linux_arm;
  unsigned windows;  ///< One of the PF_ARM_ constants of winnt.h.
  const char* macos;
};

constexpr auto arm_feature_table = std::to_array<ArmFeature>({
    {"neon", {1, 1}, {1, 12}, 19, "hw.optional.neon"},
    {"aes", {1, 3}, {2, 0}, 30, "hw.optional.arm.FEAT_AES"},
    {"sha2", {1, 6}, {2, 3}, 30, "hw.optional.arm.FEAT_SHA256"},
    {"crc32", {1, 7}, {2, 4}, 31, "hw.optional.armv8_crc32"},
    {"lse", {1, 8}, {}, 34, "hw.optional.arm.FEAT_LSE"},
    {"fp16", {1, 10}, {1, 23}, 67, "hw.optional.arm.FEAT_FP16"},
    {"dotprod", {1, 20}, {1, 24}, 43, "hw.optional.arm.FEAT_DotProd"},
    {"i8mm", {2, 13}, {1, 27}, 66, "hw.optional.arm.FEAT_I8MM"},
    {"bf16", {2, 14}, {1, 26}, 68, "hw.optional.arm.FEAT_BF16"},
    {"sve", {1, 22}, {}, 46, "hw.optional.arm.FEAT_SVE"},
    {"sve2", {2, 1}, {}, 47, "hw.optional.arm.FEAT_SVE2"},
});
static_assert(arm_feature_table.size() == arm_features.size());

bool os_reports([[maybe_unused]] const ArmFeature& feature) {
#if defined(_WIN32)
  return IsProcessorFeaturePresent(feature.windows) != 0;
#elif defined(__APPLE__)
  int present = 0;
  std::size_t size = sizeof present;
  return ::sysctlbyname(feature.macos, &present, &size, nullptr, 0) == 0 && present != 0;
#elif defined(__aarch64__) || defined(__arm__)
  const auto [word, bit] = sizeof(void*) == 8 ? feature.linux_arm64 : feature.linux_arm;
  return word != 0 && ((::getauxval(word == 1 ? AT_HWCAP : AT_HWCAP2) >> bit) & 1U) != 0;
#else
  return false;
#endif
}

}  // namespace

bool cpu_has(std::string_view feature) {
  for (const ArmFeature& known : arm_feature_table) {
    if (known.name == feature) {
      return os_reports(known);
    }
  }
  return false;
}

}  // namespace nb::os
