#include "os/linux/cpu_quota.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "os/file.hpp"

namespace nb::os {
namespace {

std::vector<std::string> lines_of(const std::string& path) {
  return split(status(path).kind == Kind::file ? File::open(path).text_at(0, 4096) : "", '\n');
}

/// The CPU limit of one control group, in cores. In cgroup version 2, cpu.max holds a quota and a
/// period, as in "150000 100000". Version 1 has a file for each. "max" or -1 means no limit.
std::optional<unsigned> quota_of_group(const std::string& group, bool version_2) {
  const std::vector<std::string> fields =
      version_2 ? split(lines_of(group + "/cpu.max").front(), ' ')
                : std::vector{lines_of(group + "/cpu.cfs_quota_us").front(),
                              lines_of(group + "/cpu.cfs_period_us").front()};
  // version_numbers() parses "quota.period", and rejects "max" and -1.
  const std::vector<unsigned> numbers = version_numbers(joined(fields, "."));
  if (numbers.size() != 2 || numbers[1] == 0) {
    return std::nullopt;
  }
  return numbers[0] / numbers[1] + (numbers[0] % numbers[1] == 0 ? 0 : 1);
}

/// The lowest limit of a group and of its ancestors. The top of the mount counts too, since that is
/// where a container sees its own group.
std::optional<unsigned> tightest_quota(const std::string& top, std::string group, bool version_2) {
  std::optional<unsigned> tightest;
  for (bool last = false; !last; group = parent(group)) {
    last = group.empty();
    if (const auto quota = quota_of_group(top + group, version_2)) {
      tightest = std::min(*quota, tightest.value_or(*quota));
    }
  }
  return tightest;
}

}  // namespace

std::optional<unsigned> cpu_quota(const std::string& membership, const std::string& mount) {
  try {
    for (const std::string& line : lines_of(membership)) {
      const std::vector<std::string> fields = split(line, ':');  // number, controllers, group
      if (fields.size() < 3) {
        continue;
      }
      const std::string group =
          line.substr(fields[0].size() + fields[1].size() + 2);  // may have colons
      const bool version_2 = fields[1].empty();
      if (version_2 || contains(',' + fields[1] + ',', ",cpu,")) {
        if (auto quota = tightest_quota(version_2 ? mount : mount + "/cpu", group, version_2)) {
          return quota;
        }
      }
    }
  } catch (const Error&) {  // A sandbox may hide these files, and then there is no known limit.
  }
  return std::nullopt;
}

}  // namespace nb::os
