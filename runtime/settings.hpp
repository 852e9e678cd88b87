#pragma once

#include <nativebundle/nativebundle.h>

#include <optional>
#include <string>
#include <vector>

#include "base/log.hpp"

namespace nb {

/// nb_options, with the environment filled in. Empty text means that a setting is off.
struct Settings {
  std::string name;
  std::optional<std::string> version;
  std::string tmpdir;
  std::string cache;
  std::string variant;
  std::string host_tmpdir;
  std::vector<std::string> system_search;
  std::vector<std::string> trusted_keys;
  bool refuse_system_copies = false;
  Log log;
};

/// Each option that is set wins over its environment variable.
Settings settings_from(const nb_options& options);

}  // namespace nb
