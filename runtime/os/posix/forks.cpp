#include "os/forks.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>

#include "os/host.hpp"

namespace nb::os {
namespace {

std::atomic<int> threads_at_work{0};
std::atomic<int> waiting_forks{0};
thread_local int nested_guards = 0;

using Clock = std::chrono::steady_clock;

Clock::time_point in_a_second() { return Clock::now() + std::chrono::seconds(1); }

template <typename Condition>
void wait_until(Clock::time_point end, Condition condition) {
  while (!condition() && Clock::now() < end) {
    os::sleep_for(std::chrono::microseconds(100));
  }
}

int own_share() { return nested_guards > 0 ? 1 : 0; }

/// Bounded too: the fork's other handlers may want a lock of the host's that this thread holds.
void step_aside_for_forks() {
  const auto end = in_a_second();
  while (waiting_forks > 0 && Clock::now() < end) {
    --threads_at_work;
    wait_until(end, [] { return waiting_forks == 0; });
    ++threads_at_work;
  }
}

void before_fork() {
  ++waiting_forks;
  wait_until(in_a_second(), [] { return threads_at_work == own_share(); });
}

void in_parent() { --waiting_forks; }

void in_child() {
  waiting_forks = 0;
  threads_at_work = own_share();
}

// At load time, since the first call could already meet a fork.
[[maybe_unused]] const int fork_handlers = ::pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

NoForks::NoForks() {
  if (nested_guards++ == 0) {
    ++threads_at_work;
    step_aside_for_forks();
  }
}

NoForks::~NoForks() {
  if (--nested_guards == 0) {
    --threads_at_work;
  }
}

void NoForks::let_one_pass() {
  if (nested_guards == 1) {
    step_aside_for_forks();
  }
}

}  // namespace nb::os
