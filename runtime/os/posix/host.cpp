// The parts of os/host.hpp that Linux and macOS share.
#include "os/host.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

// Not every C++ library's <cxxabi.h> declares it.
extern "C" int __cxa_atexit(void (*)(void*), void*, void*) noexcept;

namespace nb::os {
namespace {

/// Blocks all signals on this thread for its lifetime, so that a new thread inherits that mask.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all{};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

std::atomic<void (*)()> last_handler{nullptr};

/// Priority 101 makes this the last destructor of its program or library. On musl and macOS,
/// libraries that were loaded later, such as bundled ones, have run their destructors by then.
[[gnu::destructor(101)]] void run_last_handler() {
  if (last_handler == nullptr) {
    return;
  }
#if defined(__GLIBC__)
  // glibc runs the destructors of all libraries from one exit handler, starting with the program's.
  // A handler that is registered meanwhile, and belongs to no library, runs after all of them.
  if (__cxa_atexit([](void* /*unused*/) { last_handler.load()(); }, nullptr, nullptr) == 0) {
    return;
  }
#endif
  last_handler.load()();
}

}  // namespace

int process_id() { return ::getpid(); }

std::size_t page_size() { return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)); }

bool is_trusted_by_all() { return ::geteuid() == 0; }

bool lies_in_a_module(std::span<const std::byte> bytes) {
  Dl_info first{};
  Dl_info last{};
  return !bytes.empty() && ::dladdr(&bytes.front(), &first) != 0 &&
         ::dladdr(&bytes.back(), &last) != 0 && first.dli_fbase == last.dli_fbase;
}

std::thread start_thread(std::function<void()> work) {
  const AllSignalsBlocked blocked;
  return std::thread(std::move(work));
}

void at_exit(void (*handler)()) {
  // Unloading a library runs its exit handlers at once, while bundles may still be in use, so this
  // pins the library. Without RTLD_LOCAL, dyld would also make its symbols global.
  Dl_info module{};
  if (::dladdr(reinterpret_cast<void*>(handler), &module) != 0 &&
      ::dlopen(module.dli_fname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) {
    ::dlerror();  // It is the executable, which stays anyway. NOLINT(concurrency-mt-unsafe)
  }
  if (std::atexit(handler) != 0) {
    throw std::bad_alloc();
  }
}

void after_destructors(void (*handler)()) {
  at_exit([] {});  // This is called only to pin our library in memory.
  last_handler = handler;
}

bool threads_run_at_exit() { return true; }

const char* cuda_driver_name() { return "libcuda.so.1"; }

std::string temp_folder() { return environment("TMPDIR").value_or("/tmp"); }

bool lets_others_rename(const std::string& folder) {
  struct stat facts {};
  if (::stat(folder.c_str(), &facts) != 0 || (facts.st_mode & S_ISVTX) != 0) {
    return false;
  }
  // Our own group is not counted as others, because many systems give each user a private group,
  // and make new folders writable by it.
  return (facts.st_mode & S_IWOTH) != 0 ||
         ((facts.st_mode & S_IWGRP) != 0 && facts.st_gid != ::getegid());
}

std::optional<std::uint64_t> free_space(const std::string& folder) {
  struct statvfs facts {};
  // A file system with no size, such as ramfs, reports no blocks at all.
  if (::statvfs(folder.c_str(), &facts) != 0 || facts.f_blocks == 0 ||
      (facts.f_flag & ST_RDONLY) != 0) {
    return std::nullopt;
  }
  return std::uint64_t{::geteuid() == 0 ? facts.f_bfree : facts.f_bavail} * facts.f_frsize;
}

}  // namespace nb::os
