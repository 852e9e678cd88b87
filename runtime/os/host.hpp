// Facts about this process and its machine, and the services of the OS that are not about files or
// libraries: environment variables, threads and exit handlers.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace nb::os {

/// The running process's platform, such as "linux-musl-x64".
std::string_view platform();

/// The running macOS version, such as "14.2.1". Empty on other systems, or if it is unknown.
std::string macos_version();

/// The value of an environment variable, which may be empty. In a set-user-ID process every
/// variable counts as unset.
std::optional<std::string> variable(const std::string& name);

/// Like variable(), but an empty value counts as unset. Settings are read this way.
inline std::optional<std::string> environment(const std::string& name) {
  std::optional<std::string> value = variable(name);
  return value == "" ? std::nullopt : std::move(value);
}

/// Sets or unsets an environment variable. Other threads may read the environment meanwhile, but
/// only one thread at a time may call this.
void set_variable(const std::string& name, const std::optional<std::string>& value);

int process_id();

/// Identifies the running program. Every copy of the runtime in a process gets the same text. A
/// child gets another, and on Linux so does a program that exec starts, which keeps the process ID.
std::string program_id();

std::size_t page_size();

/// Whether the process runs as root, whose files every user trusts. Always false on Windows.
bool is_trusted_by_all();

/// Whether `bytes` are part of the program or of a library that is loaded now.
bool lies_in_a_module(std::span<const std::byte> bytes);

/// How many threads can really run at once, given the affinity mask and any CPU quota.
unsigned usable_cores();

/// Fills `bytes` from the OS's secure generator.
void random_bytes(std::span<std::byte> bytes);

/// Starts a thread to which none of the host's signals are delivered.
std::thread start_thread(std::function<void()> work);

/// Registers `handler` to run when the process exits normally, and keeps its code loaded until
/// then.
void at_exit(void (*handler)());

/// Like at_exit(), but `handler` runs as late as the OS allows. On glibc that is after the
/// destructors of the program and of all libraries. For other systems, see posix/host.cpp and
/// windows/host.cpp. Only one handler can be registered.
void after_destructors(void (*handler)());

/// Whether other threads still run during exit handlers. Windows has ended them by then.
bool threads_run_at_exit();

/// The name by which the loader finds NVIDIA's driver.
const char* cuda_driver_name();

std::string temp_folder();

/// The folder for this user's caches, if the environment names one.
std::optional<std::string> user_cache_folder();

/// The folders to unpack into when the temp folder is unusable, best first.
std::vector<std::string> other_temp_roots();

/// Whether libraries can be loaded from `folder`: false on a `noexec` mount.
bool allows_execution(const std::string& folder);

/// Whether other users could rename our directory in `folder`, and put their own in its place.
bool lets_others_rename(const std::string& folder);

/// Whether `folder` is on a network file system, where another machine may hold locks that this one
/// cannot see.
bool may_hide_locks(const std::string& folder);

/// How many more bytes this user can write under `folder`, if the file system says.
std::optional<std::uint64_t> free_space(const std::string& folder);

/// This takes nanoseconds because libc++ converts any other unit through long double, which zig
/// cannot compile for POWER.
inline void sleep_for(std::chrono::nanoseconds time) { std::this_thread::sleep_for(time); }

}  // namespace nb::os
