#include "settings.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

std::string option_or_environment(const char* option, const char* variable) {
  return option != nullptr ? option : os::environment(variable).value_or("");
}

std::vector<std::string> list_from(const char* const* items) {
  std::vector<std::string> list;
  for (; items != nullptr && *items != nullptr; ++items) {
    list.emplace_back(*items);
  }
  return list;
}

Log log_from(const nb_options& options) {
  Log log{options.log, options.log_sink, options.log_user};
  if (options.log != NB_LOG_DEFAULT) {
    return log;
  }
  constexpr std::array<std::string_view, 5> names{"debug", "info", "warn", "error", "off"};
  const std::string name = lower_case(os::environment("NATIVEBUNDLE_LOG").value_or("warn"));
  const auto index = static_cast<int>(std::find(names.begin(), names.end(), name) - names.begin());
  if (index < static_cast<int>(names.size())) {
    log.level = static_cast<nb_log_level>(NB_LOG_DEBUG + index);
  } else {
    log.level = NB_LOG_WARN;
    log.warn("NATIVEBUNDLE_LOG is " + in_quotes(name) + ", not debug, info, warn, error or off");
  }
  return log;
}

}  // namespace

Settings settings_from(const nb_options& options) {
  Settings settings;
  settings.name = options.name != nullptr ? options.name : "";
  if (options.version != nullptr) {
    settings.version = options.version;
  }
  settings.tmpdir = option_or_environment(options.tmpdir, "NATIVEBUNDLE_TMPDIR");
  settings.cache = option_or_environment(options.cache, "NATIVEBUNDLE_CACHE");
  settings.variant = option_or_environment(options.variant, "NATIVEBUNDLE_VARIANT");
  settings.host_tmpdir = options.host_tmpdir != nullptr ? options.host_tmpdir : "";
  settings.system_search = list_from(options.system_search);
  settings.trusted_keys = list_from(options.trusted_keys);
  if (options.trusted_keys != nullptr && settings.trusted_keys.empty()) {
    throw Error(NB_INVALID_ARGUMENT, "trusted_keys is set, but lists no key");
  }
  settings.refuse_system_copies =
      options.refuse_system_copies != 0 || !settings.trusted_keys.empty();
  settings.log = log_from(options);
  return settings;
}

}  // namespace nb
