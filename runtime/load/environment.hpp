// Setting the environment variables that a bundle declares.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "format/variables.hpp"
#include "settings.hpp"

namespace nb {

/// Keeps a bundle's variables set while it lives. A value that the user set wins. One that another
/// bundle set does not, whether through this runtime, another one or a parent process: each has a
/// mark beside it, NATIVEBUNDLE_SET_<name>=<process ID>:<value>, which tells the two apart.
class Environment {
 public:
  Environment(const Variables& variables, std::string bundle, const Settings& settings);
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  /// Hands each variable back to the latest other bundle that declares it, or else unsets it.
  ~Environment();

  /// Call it before any of the bundle's code runs, since another bundle may have had its turn.
  void apply();

 private:
  using Value = std::optional<std::string>;

  [[nodiscard]] Value host_value(const std::string& name) const;
  [[nodiscard]] Value users_value(const std::string& name) const;
  void write(const std::string& name, const Value& value) const;
  void write_with_mark(const std::string& name, const Value& value) const;

  const Variables& variables_;
  const std::string bundle_;
  const Settings& settings_;
  /// The variables that have been reported, so that each is once.
  std::set<std::string> reported_;
};

}  // namespace nb
