// Implements os/host.hpp and os/forks.hpp for Windows.
#include "os/host.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "base/error.hpp"
#include "os/forks.hpp"
#include "os/windows/win32.hpp"

#include <bcrypt.h>  // needs windows.h first

namespace nb::os {
namespace {

/// Converts the CPU rate limit of this process's job object, as a container sets it, to cores.
unsigned job_quota(unsigned all) {
  constexpr DWORD capped =
      JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
  constexpr unsigned whole_machine = 10000;  // CpuRate is in hundredths of a percent.
  JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate{};
  if (!QueryInformationJobObject(nullptr, JobObjectCpuRateControlInformation, &rate, sizeof rate,
                                 nullptr) ||
      (rate.ControlFlags & capped) != capped) {
    return all;
  }
  return (rate.CpuRate * all + whole_machine - 1) / whole_machine;
}

}  // namespace

std::string_view platform() {
#if defined(__x86_64__) || defined(_M_X64)
  return "win-x64";
#elif defined(__aarch64__) || defined(_M_ARM64)
  return "win-arm64";
#elif defined(__i386__) || defined(_M_IX86)
  return "win-x86";
#else
#error "This CPU has no platform name"
#endif
}

std::string macos_version() { return {}; }

std::optional<std::string> variable(const std::string& name) {
  const std::wstring wide_name = win32::wide(name);
  if (GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0) == 0) {  // An empty value gives 1.
    return std::nullopt;
  }
  return win32::narrow(win32::text_from([&](wchar_t* buffer, DWORD capacity) {
    return GetEnvironmentVariableW(wide_name.c_str(), buffer, capacity);
  }));
}

void set_variable(const std::string& name, const std::optional<std::string>& value) {
  const std::wstring wide_name = win32::wide(name);
  const std::wstring wide_value = win32::wide(value.value_or(""));
  // The C runtime's getenv reads its own copy, so we set both. That copy drops an empty value.
  if (_wputenv_s(wide_name.c_str(), wide_value.c_str()) != 0 ||
      (!SetEnvironmentVariableW(wide_name.c_str(), value ? wide_value.c_str() : nullptr) &&
       value)) {
    throw Error(NB_INTERNAL, "Windows refused to set the environment variable " + name);
  }
}

int process_id() { return static_cast<int>(GetCurrentProcessId()); }

std::string program_id() { return std::to_string(process_id()); }

std::size_t page_size() { return 4096; }  // on x86, x64 and ARM64 alike

// The files that we create belong to the user, even in an elevated process (see NewSecurity).
bool is_trusted_by_all() { return false; }

bool lies_in_a_module(std::span<const std::byte> bytes) {
  const auto module_of = [](const std::byte& byte) {
    HMODULE module = nullptr;
    GetModuleHandleExW(
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
        reinterpret_cast<LPCWSTR>(&byte), &module);
    return module;
  };
  return !bytes.empty() && module_of(bytes.front()) != nullptr &&
         module_of(bytes.front()) == module_of(bytes.back());
}

// Windows has no fork.
ForkGuard::ForkGuard() = default;
ForkGuard::~ForkGuard() = default;
void ForkGuard::yield_to_fork() {}

unsigned usable_cores() {
  const unsigned all = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  DWORD_PTR allowed = 0;  // It stays 0 if the process spans several processor groups.
  DWORD_PTR present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  const unsigned cores = allowed == 0 ? all : static_cast<unsigned>(std::popcount(allowed));
  return std::max(1U, std::min(cores, job_quota(all)));
}

void random_bytes(std::span<std::byte> bytes) {
  if (BCryptGenRandom(nullptr, reinterpret_cast<PUCHAR>(bytes.data()),
                      static_cast<ULONG>(bytes.size()), BCRYPT_USE_SYSTEM_PREFERRED_RNG) < 0) {
    throw Error(NB_INTERNAL, "Windows' random number generator failed");
  }
}

std::thread start_thread(std::function<void()> work) { return std::thread(std::move(work)); }

void at_exit(void (*handler)()) {
  // A DLL's atexit handlers run when it is unloaded. Pinning it delays that until process exit.
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCWSTR>(handler), &module);
  if (std::atexit(handler) != 0) {
    throw std::bad_alloc();
  }
}

// Windows detaches DLLs in reverse load order, after the program's own destructors have run. So in
// a DLL the handler runs after the bundled DLLs' destructors, but in a program it runs before.
void after_destructors(void (*handler)()) { at_exit(handler); }

bool threads_run_at_exit() { return false; }

const char* cuda_driver_name() { return "nvcuda.dll"; }

std::string temp_folder() {
  const std::string folder = win32::plain_path(win32::text_from(
      [](wchar_t* buffer, DWORD capacity) { return GetTempPathW(capacity, buffer); }));
  return parent(folder);  // This only drops the trailing separator.
}

std::optional<std::string> user_cache_folder() { return environment("LOCALAPPDATA"); }

std::vector<std::string> other_temp_roots() {
  if (std::optional<std::string> folder = user_cache_folder()) {
    return {*folder};
  }
  return {};
}

bool allows_execution(const std::string& /*folder*/) { return true; }

// Nobody can rename a directory while its lock is held.
bool lets_others_rename(const std::string& /*folder*/) { return false; }

// A file server enforces share modes among all its clients.
bool may_hide_locks(const std::string& /*folder*/) { return false; }

std::optional<std::uint64_t> free_space(const std::string& folder) {
  ULARGE_INTEGER available{};
  // This call needs a trailing separator if the folder is a network share.
  if (!GetDiskFreeSpaceExW(win32::native_path(join(folder, "")).c_str(), &available, nullptr,
                           nullptr)) {
    return std::nullopt;
  }
  return available.QuadPart;
}

}  // namespace nb::os
