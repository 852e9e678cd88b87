#include "write/staging.hpp"

#include <csignal>
#include <mutex>
#include <thread>

#include "directory/sweep.hpp"
#include "os/file.hpp"
#include "report/diagnostics.hpp"

namespace nb::pack {
namespace {

struct Current {
  std::mutex mutex;
  std::string path;
};

Current& current() {
  static auto* const staging = new Current;
  return *staging;
}

/// Removing a tree is not safe in a signal handler, so a thread waits for the signals instead.
void remove_when_interrupted() {
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
      sigaddset(&signals, signal);
    }
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    int signal = 0;
    ::sigwait(&signals, &signal);
    const std::lock_guard lock(current().mutex);
    os::remove_tree(current().path);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    static_cast<void>(std::raise(signal));
  }).detach();
}

void set_current(const std::string& path) {
  static std::once_flag watching;
  std::call_once(watching, remove_when_interrupted);
  const std::lock_guard lock(current().mutex);
  current().path = path;
}

}  // namespace

Staging::Staging(const Path& output) {
  Path folder = std::filesystem::absolute(output);
  while (!is_folder(folder)) {
    folder = folder.parent_path();
  }
  sweep({folder}, {NB_LOG_OFF});
  try {
    directory_ = Directory::create(folder);
  } catch (const os::FileError& error) {
    throw Error(NB_IO, "cannot write " + shown(output) + ": " + error.what());
  }
  set_current(directory_->path());
}

Staging::~Staging() { set_current(""); }

}  // namespace nb::pack
