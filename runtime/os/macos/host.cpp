// The parts of os/host.hpp that are specific to macOS. posix/host.cpp has the rest.
#include "os/host.hpp"

#include <sys/mount.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "os/file.hpp"

namespace nb::os {

// Under Rosetta the x64 build runs, and x64 libraries are the ones that the process can load.
std::string_view platform() {
#if defined(__aarch64__)
  return "osx-arm64";
#else
  return "osx-x64";
#endif
}

std::string program_id() { return std::to_string(process_id()); }

std::string macos_version() {
  std::array<char, 32> text{};
  std::size_t size = text.size() - 1;
  ::sysctlbyname("kern.osproductversion", text.data(), &size, nullptr, 0);
  // A program that was linked before macOS 11 is told "10.16" on every later release.
  return std::string_view(text.data()) == "10.16" ? "" : text.data();
}

std::optional<std::string> variable(const std::string& name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): macOS locks the environment
  const char* value = ::issetugid() != 0 ? nullptr : std::getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

// macOS has neither affinity masks nor CPU quotas.
unsigned usable_cores() { return std::max(1U, std::thread::hardware_concurrency()); }

void random_bytes(std::span<std::byte> bytes) { ::arc4random_buf(bytes.data(), bytes.size()); }

std::optional<std::string> user_cache_folder() {
  const auto home = environment("HOME");
  return home ? std::optional(join(*home, "Library/Caches")) : std::nullopt;
}

std::vector<std::string> other_temp_roots() {
  std::vector<std::string> roots{"/var/tmp"};
  if (const auto cache = user_cache_folder()) {
    roots.push_back(*cache);
  }
  return roots;
}

bool allows_execution(const std::string& folder) {
  struct statfs facts {};
  return ::statfs(folder.c_str(), &facts) != 0 || (facts.f_flags & MNT_NOEXEC) == 0;
}

bool may_hide_locks(const std::string& folder) {
  struct statfs facts {};
  return ::statfs(folder.c_str(), &facts) == 0 && (facts.f_flags & MNT_LOCAL) == 0;
}

}  // namespace nb::os
