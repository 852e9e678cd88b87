#pragma once

#include <filesystem>
#include <set>
#include <stdexcept>
#include <string>

namespace nb::pack {

/// The command line is wrong: exit status 2.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The job failed, and the reasons have been printed: exit status 1.
class Reported : public std::exception {};

/// Prints findings to stderr as they come, each once, so that one run reports them all.
/// A message starts with the file that it is about.
class Diagnostics {
 public:
  explicit Diagnostics(bool quiet = false) : quiet_(quiet) {}

  void error(const std::string& message);
  void warning(const std::string& message);
  void note(const std::string& message);

  void set_strict(bool strict) { strict_ = strict; }
  [[nodiscard]] bool has_errors() const { return errors_ > 0; }
  /// Throws Reported if there was an error.
  void stop_if_failed() const;

 private:
  bool print(const char* kind, const std::string& message);

  bool quiet_;
  bool strict_ = false;
  std::size_t errors_ = 0;
  std::set<std::string> printed_;
};

/// A path as messages show it.
std::string shown(const std::filesystem::path& path);

}  // namespace nb::pack
