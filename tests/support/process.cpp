#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>

#include "base/text.hpp"

namespace test {
namespace {

std::array<int, 2> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::runtime_error("cannot make a pipe");
  }
  return ends;
}

/// Appends a line to `text`. Returns false at the end of the stream.
bool read_line(std::FILE* stream, std::string& text) {
  for (int c = std::fgetc(stream); c != EOF; c = std::fgetc(stream)) {
    text += static_cast<char>(c);
    if (c == '\n') {
      return true;
    }
  }
  return false;
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Child::Child(const Words& command) {
  const std::array<int, 2> in = make_pipe();
  const std::array<int, 2> out = make_pipe();
  const int err = ::memfd_create("stderr", MFD_CLOEXEC);  // unlike a pipe, it never fills up
  in_.reset(::fdopen(in[1], "w"));
  out_.reset(::fdopen(out[0], "r"));
  err_.reset(::fdopen(err, "r"));

  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  std::vector<char*> argv;
  for (const std::string& word : command) {
    argv.push_back(const_cast<char*>(word.c_str()));
  }
  argv.push_back(nullptr);
  const int error = ::posix_spawnp(&id_, argv.front(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  ::close(in[0]);
  ::close(out[1]);
  if (error != 0) {
    throw std::runtime_error("cannot run " + command.front());
  }
}

Child::~Child() {
  if (running_) {
    signal(SIGKILL);
    await_exit();
  }
}

std::string Child::await_ready() {
  while (read_line(out_.get(), result_.out)) {
    if (result_.out.ends_with("ready\n")) {
      return result_.out;
    }
  }
  throw std::runtime_error("it ended before it was ready: " + finish().err);
}

void Child::resume() const {
  if (::write(::fileno(in_.get()), "\n", 1) != 1) {
    throw std::runtime_error("it no longer reads");
  }
}

void Child::signal(int number) const {
  if (running_) {
    ::kill(id_, number);
  }
}

int Child::await_exit() {
  int status = 0;
  if (running_ && ::waitpid(id_, &status, 0) == id_) {
    running_ = false;
    result_.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return result_.status;
}

Result Child::finish() {
  in_.reset();
  while (read_line(out_.get(), result_.out)) {
  }
  await_exit();
  std::rewind(err_.get());
  while (read_line(err_.get(), result_.err)) {
  }
  return result_;
}

Result run(const Words& command) { return Child(command).finish(); }

std::string output_of(const Words& command) {
  Result result = run(command);
  if (result.status != 0) {
    throw std::runtime_error(nb::joined(command, " ") + "\nexited with " +
                             std::to_string(result.status) + ":\n" + result.out + result.err);
  }
  return std::move(result.out);
}

}  // namespace test
