#include "samples.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

namespace bench {

std::vector<std::vector<std::string>> read_table(const std::string& path) {
  std::ifstream file(path);
  if (!file) {
    throw std::runtime_error("cannot read " + path);
  }
  std::vector<std::vector<std::string>> rows;
  for (std::string line; std::getline(file, line);) {
    if (!line.empty() && line.front() != '#') {
      std::istringstream fields(line);
      rows.emplace_back();
      for (std::string field; std::getline(fields, field, '\t');) {
        rows.back().push_back(field);
      }
    }
  }
  return rows;
}

std::vector<Samples> read_samples(const std::string& path) {
  std::vector<Samples> cases;
  for (const std::vector<std::string>& row : read_table(path)) {
    if (row.at(2) == "0") {
      cases.push_back({row[0], row[1]});
      continue;
    }
    for (Samples& samples : cases) {
      if (samples.group == row[0] && samples.name == row[1]) {
        samples.first_call_ms.push_back(std::stod(row.at(3)));
        samples.exit_ms.push_back(std::stod(row.at(4)));
        samples.cpu_ms.push_back(std::stod(row.at(5)));
        samples.peak_mb.push_back(std::stod(row.at(6)));
      }
    }
  }
  return cases;
}

Spread spread(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const auto quantile = [&](double fraction) {
    const double place = fraction * static_cast<double>(values.size() - 1);
    return std::lerp(values.at(static_cast<std::size_t>(std::floor(place))),
                     values.at(static_cast<std::size_t>(std::ceil(place))),
                     place - std::floor(place));
  };
  return {quantile(0.25), quantile(0.5), quantile(0.75)};
}

Spread paired_ratio(const std::vector<double>& values, const std::vector<double>& baseline) {
  std::vector<double> ratios;
  for (std::size_t round = 0; round < values.size(); ++round) {
    ratios.push_back(values[round] / baseline.at(round));
  }
  return spread(ratios);
}

}  // namespace bench
