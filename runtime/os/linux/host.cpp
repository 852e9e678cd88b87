// The parts of os/host.hpp that are specific to Linux. posix/host.cpp has the rest.
#include "os/host.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/sha256.hpp"
#include "base/text.hpp"
#include "os/linux/cpu_quota.hpp"
#include "os/posix/calls.hpp"

// The process always has the C library and the CPU that this code was compiled for.
#if defined(__GLIBC__)
#define NB_LINUX "linux-"
#else
#define NB_LINUX "linux-musl-"
#endif

#if defined(__x86_64__)
#define NB_ARCHITECTURE "x64"
#elif defined(__i386__)
#define NB_ARCHITECTURE "x86"
#elif defined(__aarch64__)
#define NB_ARCHITECTURE "arm64"
#elif defined(__arm__) && defined(__ARM_PCS_VFP)
#define NB_ARCHITECTURE "arm"
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
#define NB_ARCHITECTURE "ppc64le"
#elif defined(__s390x__)
#define NB_ARCHITECTURE "s390x"
#elif defined(__riscv) && __riscv_xlen == 64
#define NB_ARCHITECTURE "riscv64"
#else
#error "The runtime has not been ported to this architecture."
#endif

namespace nb::os {

std::string_view platform() { return NB_LINUX NB_ARCHITECTURE; }

std::string macos_version() { return {}; }

std::optional<std::string> variable(const std::string& name) {
  const char* value = ::secure_getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

unsigned usable_cores() {
  cpu_set_t allowed{};
  const unsigned cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? static_cast<unsigned>(CPU_COUNT(&allowed))
                             : std::thread::hardware_concurrency();
  return std::max(
      1U, std::min(cores, cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(cores)));
}

void random_bytes(std::span<std::byte> bytes) {
  // glibc 2.17 has no wrapper for getrandom. A request for up to 256 bytes is always filled whole.
  const auto size = static_cast<ssize_t>(bytes.size());
  if (uninterrupted([&] { return ::syscall(SYS_getrandom, bytes.data(), size, 0); }) == size) {
    return;
  }
  // Linux before 3.17 lacks the call, and a sandbox may refuse it.
  const Handle device(::open("/dev/urandom", O_RDONLY | O_CLOEXEC));
  if (!device.valid() ||
      uninterrupted([&] { return ::read(descriptor(device), bytes.data(), size); }) != size) {
    throw Error(NB_INTERNAL, "the kernel has no getrandom, and /dev/urandom cannot be read: " +
                                 std::generic_category().message(errno));
  }
}

std::optional<std::string> user_cache_folder() {
  if (auto cache = environment("XDG_CACHE_HOME")) {
    return cache;
  }
  const auto home = environment("HOME");
  return home ? std::optional(join(*home, ".cache")) : std::nullopt;
}

std::vector<std::string> other_temp_roots() {
  std::vector<std::string> roots;
  if (const auto runtime = environment("XDG_RUNTIME_DIR")) {
    roots.push_back(*runtime);
  }
  roots.emplace_back("/var/tmp");
  if (const auto cache = user_cache_folder()) {
    roots.push_back(*cache);
  }
  roots.emplace_back("/dev/shm");
  return roots;
}

bool allows_execution(const std::string& folder) {
  struct statvfs facts {};
  return ::statvfs(folder.c_str(), &facts) != 0 || (facts.f_flag & ST_NOEXEC) == 0;
}

bool may_hide_locks(const std::string& folder) {
  constexpr std::array<std::uint32_t, 18> shared{
      0x00006969,                          // NFS
      0x65735546,                          // FUSE, and so virtiofs, SSHFS and GlusterFS
      0x01021997,                          // 9P
      0x0000517B, 0xFF534D42, 0xFE534D42,  // SMB
      0x5346414F, 0x6B414653,              // AFS
      0x00C36400,                          // Ceph
      0x73757245,                          // Coda
      0x0BD00BD0,                          // Lustre
      0x47504653,                          // GPFS
      0x19830326,                          // BeeGFS
      0xAAD7AAEA,                          // PanFS
      0x20030528,                          // OrangeFS
      0x01161970,                          // GFS2
      0x7461636F,                          // OCFS2
      0x786F4256,                          // VirtualBox's shared folders
  };
  struct statfs facts {};
  return ::statfs(folder.c_str(), &facts) == 0 &&
         std::count(shared.begin(), shared.end(), static_cast<std::uint32_t>(facts.f_type)) > 0;
}

std::string program_id() {
  // The kernel gives each program 16 random bytes. They guard its stack, so only a hash is shown.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval returns an address as an integer
  const auto* random = reinterpret_cast<const std::byte*>(::getauxval(AT_RANDOM));
  const Digest hash = sha256({random, random == nullptr ? 0U : 16U});
  return std::to_string(process_id()) + '-' + to_hex(hash).substr(0, 8);
}

}  // namespace nb::os
