// What `measure` printed, and its statistics.
#pragma once

#include <string>
#include <vector>

namespace bench {

/// One case's runs, in the order of the rounds.
struct Samples {
  std::string group;
  std::string name;
  std::vector<double> first_call_ms{};
  std::vector<double> exit_ms{};
  std::vector<double> cpu_ms{};
  std::vector<double> peak_mb{};
};

/// A median, between its quartiles.
struct Spread {
  double low;
  double median;
  double high;
};

/// The fields of a tab-separated file, less blank lines and those that start with #.
std::vector<std::vector<std::string>> read_table(const std::string& path);

std::vector<Samples> read_samples(const std::string& path);

Spread spread(std::vector<double> values);

/// The spread of the ratios within each round, from which a drift in the machine's speed cancels.
Spread paired_ratio(const std::vector<double>& values, const std::vector<double>& baseline);

}  // namespace bench
