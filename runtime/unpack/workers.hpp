#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace nb {

/// Runs tasks on a few threads, the caller's among them. At most slots_for() tasks are under way,
/// each in a numbered slot, so that the caller can keep a buffer for each slot and memory stays
/// bounded.
class Workers {
 public:
  /// Gets the number of the thread that runs it; the caller is 0.
  using Task = std::function<void(std::size_t thread)>;

  explicit Workers(std::size_t threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  /// Drops the tasks that have not begun, and waits for the others.
  ~Workers();

  /// How many threads are worth starting for `bytes` of work, if each takes `memory_each`, and
  /// each slot `memory_a_slot`.
  [[nodiscard]] static std::size_t threads_for(std::uint64_t bytes, std::size_t memory_each,
                                               std::size_t memory_a_slot);
  /// Enough that the others seldom run out of small tasks while the caller runs a large one.
  [[nodiscard]] static std::size_t slots_for(std::size_t threads) {
    return threads == 1 ? 1 : 2 * threads + 4;
  }

  /// Returns a free slot. The caller runs tasks itself until there is one. Rethrows a task's error.
  std::size_t claim_slot();
  /// Queues a task. Its slot is free again when it ends.
  void submit(std::size_t slot, Task task);
  /// Runs or waits for every task. Rethrows a task's error.
  void finish();

 private:
  struct Job {
    std::size_t slot;
    Task task;
  };

  void serve(std::size_t thread);
  void run_next(std::unique_lock<std::mutex>& lock, std::size_t thread);
  void help_until_free(std::unique_lock<std::mutex>& lock, std::size_t slots);

  const std::size_t slots_;
  std::mutex mutex_;
  std::condition_variable queued_;
  std::condition_variable ended_;
  std::deque<Job> queue_;
  std::vector<std::size_t> free_slots_;
  std::exception_ptr error_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace nb
