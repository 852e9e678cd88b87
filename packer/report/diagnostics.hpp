// How the passes report errors, warnings and notes, and helpers for writing such messages.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace nb::pack {

/// Thrown if the command line is wrong. nbpack then exits with status 2.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Thrown once the reasons for a failure have been printed. nbpack then exits with status 1.
class Reported : public std::exception {};

/// Collects findings (errors, warnings and notes) and prints each one once, to stderr. An error
/// does not throw, so that one run can report them all. A message starts with the file that it is
/// about.
class Diagnostics {
 public:
  explicit Diagnostics(bool quiet = false) : quiet_(quiet) {}
  Diagnostics(const Diagnostics&) = delete;
  Diagnostics& operator=(const Diagnostics&) = delete;
  ~Diagnostics() { flush(); }

  /// Findings that are held back (see `hold_for`) merge into one message if they have the same
  /// `cause`. With no cause, they merge if they differ only in their platform and file's folder.
  void error(const std::string& message, const std::string& cause = "");
  void warning(const std::string& message, const std::string& cause = "");
  void note(const std::string& message);

  /// Names the platform and variant that the next findings are about. They are held back until
  /// `flush`, so that each can list all the platforms that it concerns.
  void hold_for(const std::string& platform, const std::string& variant);
  void flush();
  /// Drops the findings that are held back, after a trial run of a pass. Add no more afterwards.
  void discard() { held_.clear(); }

  /// Suggests a flag and a value that would avoid an error, for the summary of a failed run.
  void suggest(const std::string& flag, const std::string& glob) {
    suggestions_[flag].insert(glob);
  }
  /// Adds a paragraph to the summary of a failed run.
  void advise(const std::string& text) { advice_.insert(text); }

  /// Makes messages show `name` in place of `folder`, such as an archive's name in place of the
  /// temporary folder that it was unpacked into.
  void show_as(const std::filesystem::path& folder, const std::filesystem::path& name);
  /// Applies the replacements that `show_as` has registered.
  [[nodiscard]] std::string as_shown(std::string text) const;

  void set_strict(bool strict) { strict_ = strict; }
  [[nodiscard]] bool has_errors() const { return errors_ > 0; }
  /// Prints the findings. If there was an error, it also prints a summary and throws Reported.
  void stop_if_failed();

 private:
  struct Finding {
    std::string text;
    std::string file;
    /// The platform and variant.
    std::string scope;
    /// For each file name, the other platforms and variants that had the same finding.
    std::map<std::string, std::set<std::string>> other_scopes;
  };

  bool add(const char* kind, const std::string& given, const std::string& cause);

  bool quiet_;
  bool strict_ = false;
  std::size_t errors_ = 0;
  std::set<std::string> seen_;
  std::string platform_;
  std::string scope_;
  std::vector<Finding> held_;
  std::map<std::string, std::size_t> held_by_cause_;
  std::map<std::string, std::set<std::string>> suggestions_;
  std::set<std::string> advice_;
  std::map<std::string, std::string> folder_names_;
};

/// Prints a message to stderr, after "nbpack: ". It may have several lines.
void say(const std::string& message);

/// Formats a path for a message, with forward slashes and without control characters.
std::string shown(const std::filesystem::path& path);

/// Formats a list for a message, and shortens a long one to "a, b, c, d, e and 7 more".
std::string first_few(const std::vector<std::string>& names);

}  // namespace nb::pack
