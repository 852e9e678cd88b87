// Real child processes, with their output.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace test {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

struct Result {
  /// The exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::string out;
  std::string err;
};

/// A running program. It is killed if it is not finished.
class Child {
 public:
  explicit Child(const Words& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t id() const { return id_; }
  /// Reads stdout up to a line "ready", and returns all of it so far. Throws if the output ends.
  std::string await_ready();
  /// Lets a probe past one "wait".
  void resume() const;
  void signal(int number) const;
  /// Waits for the program alone. What it forked may still write, for finish() to read.
  int await_exit();
  /// Closes stdin, and waits for the end of the output and of the program.
  Result finish();

 private:
  using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  pid_t id_ = 0;
  bool running_ = true;
  Stream in_{nullptr, std::fclose};
  Stream out_{nullptr, std::fclose};
  Stream err_{nullptr, std::fclose};
  Result result_;
};

Result run(const Words& command);

/// The stdout of a command. Throws, with its stderr, if it fails.
std::string output_of(const Words& command);

}  // namespace test
