#include "report/diagnostics.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "host/shell.hpp"

namespace nb::pack {
namespace {

std::string with_all_replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// Returns the start and the length of the file name in a message such as "lib/libz.so: ...". Both
/// are 0 if the message names no file.
std::pair<std::size_t, std::size_t> file_name_range(const std::string& message) {
  const std::size_t end = message.find(": ");
  if (end == std::string::npos || end > message.find('\n')) {
    return {0, 0};
  }
  const std::size_t start = message.rfind('/', end) + 1;
  return {start, end - start};
}

/// Quotes a value for pasting into a shell, if it needs that.
std::string shell_word(const std::string& text) {
  const bool is_plain = std::ranges::all_of(text, [](char c) {
    return (c >= '+' && c <= ':') || (c >= '@' && c <= 'Z') || (c >= 'a' && c <= 'z') || c == '_';
  });
  return is_plain ? text : shell_quoted(printable(text));
}

}  // namespace

void Diagnostics::error(const std::string& message, const std::string& cause) {
  errors_ += add("error", message, cause) ? 1 : 0;
}

void Diagnostics::warning(const std::string& message, const std::string& cause) {
  const bool is_new = add(strict_ ? "error (--strict)" : "warning", message, cause);
  errors_ += is_new && strict_ ? 1 : 0;
}

void Diagnostics::note(const std::string& message) {
  if (!quiet_) {
    add("note", message, "");
  }
}

void Diagnostics::hold_for(const std::string& platform, const std::string& variant) {
  platform_ = platform;
  scope_ = variant.empty() ? platform : platform + " (" + variant + ')';
}

void Diagnostics::flush() {
  for (Finding& finding : held_) {
    for (const auto& [file, scopes] : finding.other_scopes) {
      finding.text += detail("also", (file.empty() ? "for " : file + " for ") +
                                         joined({scopes.begin(), scopes.end()}));
    }
    say(finding.text);
  }
  held_.clear();
  held_by_cause_.clear();
  platform_.clear();
}

void Diagnostics::show_as(const std::filesystem::path& folder, const std::filesystem::path& name) {
  folder_names_[shown(folder)] = shown(name);
}

std::string Diagnostics::as_shown(std::string text) const {
  for (const auto& [folder, name] : folder_names_) {
    text = with_all_replaced(std::move(text), folder, name);
  }
  return text;
}

void Diagnostics::stop_if_failed() {
  flush();
  if (!has_errors()) {
    return;
  }
  std::vector<std::string> flags;
  for (const auto& [flag, values] : suggestions_) {
    flags.push_back(flag + ' ' + shell_word(joined({values.begin(), values.end()}, ",")));
  }
  std::string summary = counted(errors_, "error") + "; nothing was written" +
                        (flags.empty() ? "" : detail("try", joined(flags, " ")));
  for (const std::string& text : advice_) {
    summary += '\n' + as_shown(text);
  }
  say(summary);
  throw Reported();
}

/// Prints a finding, or holds it until `flush`. Returns false if it repeats an earlier one.
bool Diagnostics::add(const char* kind, const std::string& given, const std::string& cause) {
  const std::string message = as_shown(given);
  if (!seen_.insert(message).second) {
    return false;
  }
  const std::string text = std::string(kind) + ": " + message;
  if (platform_.empty()) {
    say(text);
    return true;
  }
  const auto [start, length] = file_name_range(message);
  const std::string file = message.substr(start, length);
  const std::string key =
      kind + (cause.empty() ? with_all_replaced(message.substr(start), platform_, "") : cause);
  const auto [known, is_new] = held_by_cause_.emplace(key, held_.size());
  Finding* same = is_new ? nullptr : &held_[known->second];
  // Two files of the same name in one variant are different files, so their findings stay apart.
  if (same == nullptr || (same->file == file && same->scope == scope_)) {
    held_.push_back({text, file, scope_, {}});
    return true;
  }
  same->other_scopes[file].insert(scope_);
  return false;
}

std::string shown(const std::filesystem::path& path) { return printable(path.generic_string()); }

std::string first_few(const std::vector<std::string>& names) {
  constexpr std::size_t most = 5;
  if (names.size() <= most + 1) {
    return printable(joined(names));
  }
  return printable(joined({names.begin(), names.begin() + most})) + " and " +
         std::to_string(names.size() - most) + " more";
}

}  // namespace nb::pack
