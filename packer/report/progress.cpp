#include "report/progress.hpp"

#include <unistd.h>

#include <iostream>

#include "base/text.hpp"

namespace nb::pack {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

}  // namespace

Progress::Progress(std::string verb, std::uint64_t total_bytes, bool quiet)
    : verb_(std::move(verb)),
      total_(total_bytes),
      visible_(!quiet && ::isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (visible_) {
    std::cerr << erase_line;
  }
}

void Progress::advance(std::uint64_t bytes) {
  done_ += bytes;
  const int percent = total_ == 0 ? 100 : static_cast<int>(done_ * 100 / total_);
  if (visible_ && percent != percent_) {
    percent_ = percent;
    std::cerr << erase_line + verb_ + ' ' + std::to_string(percent) + "% of " + size_text(total_);
  }
}

}  // namespace nb::pack
