// Sets the environment variables that a bundle declares, for as long as the bundle is open.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "format/variables.hpp"
#include "settings.hpp"

namespace nb {

/// Keeps a bundle's variables set while this object lives. What it does with a variable that
/// already has a different value depends on who set that:
///
/// - The user's value is kept.
/// - The value of a bundle in a parent process is replaced.
/// - The value of an open bundle of the same name is replaced, with a warning. After a redeploy,
///   the earlier copy stays open until its class loader happens to be collected.
/// - The value of any other open bundle is a clash, since that bundle would read our data.
///
/// The other bundle may use another copy of the runtime. So each variable that a bundle sets gets a
/// second one as a mark: NATIVEBUNDLE_SET_<name>=<os::program_id()>/<bundle>:<value>.
class Environment {
 public:
  Environment(const Variables& variables, std::string bundle, const Settings& settings);
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  ~Environment();

  /// Sets the variables. Call this before each load, since another bundle may have changed them.
  /// Throws NB_CLASH, and sets nothing, if another bundle needs a different value.
  void apply();

 private:
  using Value = std::optional<std::string>;

  /// The value in the host's own copy of the environment, such as the one that .NET keeps.
  [[nodiscard]] Value host_value(const std::string& name) const;
  [[nodiscard]] Value users_value(const std::string& name) const;
  [[nodiscard]] Value bundle_that_set(const std::string& name) const;
  void refuse_clashes() const;
  void hand_back(const std::string& name) const;
  void write(const std::string& name, const Value& value) const;
  void write_with_mark(const std::string& name, const Value& value,
                       const std::string& bundle) const;

  const Variables& variables_;
  const std::string bundle_;
  const Settings& settings_;
  /// The variables that have been logged, so that each is logged only once.
  std::set<std::string> reported_;
};

}  // namespace nb
