// One run of one measured program.
#pragma once

#include <string>
#include <vector>

namespace bench {

struct Run {
  std::string answer;
  std::vector<std::string> mapped;  ///< The files that it had mapped as code by then.
  double first_call_ms = 0;
  double exit_ms = 0;
  double cpu_ms = 0;
  double peak_mb = 0;
};

/// Starts `command`, whose leading NAME=VALUE words join the environment. The program prints its
/// first call's answer on one line, and exits when its input ends. In between, with the clock
/// stopped, its mappings are read. Throws if it fails.
Run run(const std::vector<std::string>& command);

}  // namespace bench
