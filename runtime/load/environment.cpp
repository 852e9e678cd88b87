#include "load/environment.hpp"

#include <mutex>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/host.hpp"

namespace nb {
namespace {

/// Every open bundle that declares variables.
struct Declarers {
  std::mutex mutex;
  /// The bundle that set its variables last is at the end.
  std::vector<const Environment*> all;
};

/// The list is never destroyed, because the destructors of the host's static objects may close
/// bundles.
Declarers& declarers() {
  static auto* const declarers = new Declarers;
  return *declarers;
}

std::string mark_name(const std::string& name) { return "NATIVEBUNDLE_SET_" + name; }

/// Whether the user set a variable: it has a value that its NATIVEBUNDLE_SET_ mark does not record.
bool is_from_user(const std::optional<std::string>& value, const std::optional<std::string>& mark) {
  return value && !(mark && mark->substr(mark->find(':') + 1) == *value);
}

}  // namespace

Environment::Environment(const Variables& variables, std::string bundle, const Settings& settings)
    : variables_(variables), bundle_(std::move(bundle)), settings_(settings) {}

Environment::~Environment() {
  if (variables_.empty()) {
    return;
  }
  const std::lock_guard lock(declarers().mutex);
  std::erase(declarers().all, this);
  try {
    for (const auto& [name, value] : variables_) {
      if (os::variable(name) == value && !users_value(name) &&
          bundle_that_set(name).value_or(bundle_) == bundle_) {
        hand_back(name);
      }
    }
  } catch (const std::exception&) {
    // A variable that stays set still has its mark, so it is never taken for the user's.
  }
}

void Environment::apply() {
  if (variables_.empty()) {
    return;
  }
  // A log sink may call our API, so messages are collected here and written after unlocking.
  std::vector<std::pair<nb_log_level, std::string>> messages;
  const auto report = [&](nb_log_level level, const std::string& name, const std::string& what) {
    if (reported_.insert(name).second) {
      messages.emplace_back(level, "bundle " + in_quotes(bundle_) + ' ' + what);
    }
  };
  std::unique_lock lock(declarers().mutex);
  refuse_clashes();
  std::erase(declarers().all, this);
  declarers().all.push_back(this);
  for (const auto& [name, value] : variables_) {
    if (const Value users = users_value(name)) {
      write(name, users);
      report(NB_LOG_INFO, name, "keeps the value of " + name + " that was already set");
      continue;
    }
    const Value before = os::variable(name);
    if (before != value && bundle_that_set(name)) {
      report(NB_LOG_WARN, name,
             "changes " + name + ", which another open bundle of that name has set" +
                 detail("was", printable(*before)) + detail("now", printable(value)) +
                 detail("result", "both see the new value from here on"));
    }
    write_with_mark(name, value, bundle_);
  }
  lock.unlock();
  for (const auto& [level, message] : messages) {
    settings_.log.write(level, message);
  }
}

Environment::Value Environment::host_value(const std::string& name) const {
  const HostEnvironment& host = settings_.host_environment;
  const char* value = host.get == nullptr ? nullptr : host.get(host.user, name.c_str());
  return value == nullptr ? Value() : Value(value);
}

Environment::Value Environment::users_value(const std::string& name) const {
  if (Value value = host_value(name); is_from_user(value, host_value(mark_name(name)))) {
    return value;
  }
  Value value = os::variable(name);
  return is_from_user(value, os::variable(mark_name(name))) ? value : Value();
}

/// The name of the bundle in this process from which a variable has its value, if there is one.
Environment::Value Environment::bundle_that_set(const std::string& name) const {
  const Value mark = os::variable(mark_name(name));
  if (!mark || !os::variable(name) || users_value(name)) {
    return std::nullopt;
  }
  const std::vector<std::string> setter = split(mark->substr(0, mark->find(':')), '/');
  return setter.size() == 2 && setter.front() == os::program_id() ? Value(setter.back()) : Value();
}

void Environment::refuse_clashes() const {
  for (const auto& [name, value] : variables_) {
    const std::string other = bundle_that_set(name).value_or(bundle_);
    const std::string theirs = os::variable(name).value_or(value);
    if (other != bundle_ && theirs != value) {
      throw Error(NB_CLASH,
                  "it sets " + name + ", but the open bundle " + in_quotes(other) +
                      " needs another value" + detail("theirs", printable(theirs)) +
                      detail("ours", printable(value)) +
                      detail("fix", "close that bundle first, or start the program with " + name +
                                        " set to a value that suits both"));
    }
  }
}

/// Gives a variable the value of the latest open bundle that declares it, or else unsets it.
void Environment::hand_back(const std::string& name) const {
  Value value;
  std::string bundle;
  for (const Environment* other : declarers().all) {
    if (const auto found = other->variables_.find(name); found != other->variables_.end()) {
      value = found->second;
      bundle = other->bundle_;
    }
  }
  write_with_mark(name, value, bundle);
}

void Environment::write(const std::string& name, const Value& value) const {
  os::set_variable(name, value);
  const HostEnvironment& host = settings_.host_environment;
  if (host.set != nullptr && (host.get == nullptr || host_value(name) != value)) {
    host.set(host.user, name.c_str(), value ? value->c_str() : nullptr);
  }
}

void Environment::write_with_mark(const std::string& name, const Value& value,
                                  const std::string& bundle) const {
  const std::string setter = os::program_id() + '/' + bundle;
  write(mark_name(name), value ? Value(setter + ':' + *value) : Value());
  write(name, value);
}

}  // namespace nb
