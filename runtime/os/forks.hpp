// Delays fork() while the runtime is at work. If the host forks while another thread holds a lock,
// the child can never take that lock. We cannot reset the locks of the loader, libc or the C++
// runtime, so instead a fork waits until no other thread is inside the runtime.
#pragma once

namespace nb::os {

/// While an object of this class exists, a fork on another thread waits. The wait lasts a second at
/// most, because this thread may be in a callback that waits for the forking thread.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();  // NOLINT(performance-trivially-destructible): it is empty only on Windows

  /// Lets a waiting fork go ahead. Long-running work calls this now and then. It does nothing under
  /// a nested guard, and code that holds a lock must create such a guard. Otherwise it would pause
  /// here with the lock held, while the fork waits for another thread that needs the lock.
  static void yield_to_fork();
};

}  // namespace nb::os
