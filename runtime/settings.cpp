#include "settings.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/layout.hpp"
#include "os/file.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

std::vector<std::string> list_from(const char* const* items) {
  std::vector<std::string> list;
  for (; items != nullptr && *items != nullptr; ++items) {
    list.emplace_back(*items);
  }
  return list;
}

/// A setting that was given as text, in nb_options::settings or in the environment.
struct TextSetting {
  std::string value;  ///< Empty means that the setting is unset.
  std::string label;  ///< What the user calls the setting, for messages.
};

/// Returns a setting's environment variable, such as NATIVEBUNDLE_CACHE_CHECK for "cache_check".
std::string variable_of(const std::string& name) {
  std::string variable = "NATIVEBUNDLE_";
  for (const char letter : name) {
    variable += letter == '_' ? letter : static_cast<char>(letter - 'a' + 'A');
  }
  return variable;
}

/// Returns each setting by its name: its last item in `options.settings`, which is "name=value" or
/// "nativebundle.name=value", or else its environment variable.
std::map<std::string, TextSetting> text_settings(const nb_options& options) {
  const std::vector<std::string> names =
      split("tmpdir cache cache_check memory variant override log", ' ');
  std::map<std::string, TextSetting> settings;
  for (const std::string& name : names) {
    settings[name] = {os::environment(variable_of(name)).value_or(""), variable_of(name)};
  }
  for (const std::string& item : list_from(options.settings)) {
    constexpr std::string_view prefix = "nativebundle.";
    const std::string key = item.substr(0, item.find('='));
    const std::string name = key.substr(key.starts_with(prefix) ? prefix.size() : 0);
    if (key == item || !settings.contains(name)) {
      throw Error(NB_INVALID_ARGUMENT, "cannot read the setting " + in_quotes(item) +
                                           detail("fix", "write name=value") +
                                           detail("names", joined(names)));
    }
    settings[name] = {item.substr(key.size() + 1), key == name ? variable_of(name) : key};
  }
  return settings;
}

std::string option_or_text(const char* option, const TextSetting& text) {
  return option != nullptr ? option : text.value;
}

/// Parses "a=DIR,b=DIR". A comma is part of the folder's name unless a name and '=' follow it.
std::map<std::string, std::string> overrides_from(const std::string& setting) {
  std::map<std::string, std::string> folders;
  std::string* folder = nullptr;
  for (const std::string& item : split(setting, ',')) {
    const std::size_t equals = item.find('=');
    const std::size_t start = item.find_first_not_of(' ');
    if (equals != std::string::npos && is_valid_name(item.substr(start, equals - start))) {
      folder = &(folders[item.substr(start, equals - start)] = item.substr(equals + 1));
    } else if (folder != nullptr) {
      *folder += ',' + item;
    } else if (!setting.empty()) {
      throw Error(NB_INVALID_ARGUMENT,
                  "NATIVEBUNDLE_OVERRIDE (or the override option) is " + in_quotes(setting) +
                      detail("fix", "write name=DIR, with the bundle's name in lower case"));
    }
  }
  return folders;
}

/// Reads a setting that is a C enum, whose values from 1 on are called `names`. If `option` is 0,
/// `text` decides, and the result is 0 if that is unset too. An unknown name is an error, because
/// ignoring a typo in memory=always would write libraries to disk against the user's wish.
int enum_from(int option, const TextSetting& text, const std::vector<std::string>& names) {
  if (option != 0 || text.value.empty()) {
    return option;
  }
  const std::string name = lower_case(text.value);
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    throw Error(NB_INVALID_ARGUMENT, text.label + " is " + in_quotes(name) + ", not " +
                                         joined({names.begin(), names.end() - 1}) + " or " +
                                         names.back());
  }
  return 1 + static_cast<int>(found - names.begin());
}

Log log_from(const nb_options& options, const TextSetting& text) {
  Log log{NB_LOG_WARN, options.log_sink, options.log_user};
  try {
    if (const int level = enum_from(options.log, text, split("debug info warn error off", ' '))) {
      log.level = static_cast<nb_log_level>(level);
    }
  } catch (const Error& typo) {  // A wrong log level does no harm, so the open goes on.
    log.warn(typo.what());
  }
  return log;
}

}  // namespace

std::string cache_from(const std::string& setting) {
  if (setting != "user") {
    return setting;
  }
  const std::optional<std::string> caches = os::user_cache_folder();
  return caches ? os::join(*caches, "nativebundle") : "";
}

nb_cache_check cache_check_from(const nb_options& options) {
  const int check =
      enum_from(options.cache_check, text_settings(options)["cache_check"], {"hash", "stamp"});
  return check == NB_CACHE_CHECK_STAMP ? NB_CACHE_CHECK_STAMP : NB_CACHE_CHECK_HASH;
}

Settings settings_from(const nb_options& options) {
  std::map<std::string, TextSetting> text = text_settings(options);
  Settings settings;
  settings.name = options.name != nullptr ? options.name : "";
  if (options.version != nullptr) {
    settings.version = options.version;
  }
  settings.tmpdir = option_or_text(options.tmpdir, text["tmpdir"]);
  settings.cache = cache_from(option_or_text(options.cache, text["cache"]));
  settings.cache_check = cache_check_from(options);
  const int memory = enum_from(options.memory, text["memory"], {"never", "fallback", "always"});
  settings.memory = memory == NB_MEMORY_DEFAULT ? NB_MEMORY_NEVER : static_cast<nb_memory>(memory);
  settings.forbids_memory = memory == NB_MEMORY_NEVER;
  settings.variant = option_or_text(options.variant, text["variant"]);
  settings.overrides = overrides_from(option_or_text(options.override, text["override"]));
  settings.host_environment = {options.host_getenv, options.host_setenv, options.host_user};
  settings.host_tmpdir = options.host_tmpdir != nullptr ? options.host_tmpdir : "";
  settings.system_search = list_from(options.system_search);
  settings.trusted_keys = list_from(options.trusted_keys);
  if (options.trusted_keys != nullptr && settings.trusted_keys.empty()) {
    throw Error(NB_INVALID_ARGUMENT,
                "the list of trusted keys is set, but lists no key" +
                    detail("fix", "give a key, or leave the option out to check no signature"));
  }
  settings.refuse_system_copies =
      options.refuse_system_copies != 0 || !settings.trusted_keys.empty();
  settings.log = log_from(options, text["log"]);
  return settings;
}

}  // namespace nb
