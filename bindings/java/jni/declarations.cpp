// Makes the environment variables and system properties that a bundle declares visible to Java.
#include <optional>
#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "call.hpp"
#include "natives.hpp"
#include "os/host.hpp"

namespace nb::jni {
namespace {

using Value = std::optional<std::string>;

constexpr const char* map_type = "Ljava/util/Map;";
constexpr const char* object_to_object = "(Ljava/lang/Object;)Ljava/lang/Object;";

/// Calls Map.put, or Map.remove if there is no value.
void put(jobject map, const std::string& name, const Value& value) {
  if (value) {
    call(map, "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;", {name, *value});
  } else {
    call(map, "remove", object_to_object, {name});
  }
}

/// Returns the map that one of ProcessEnvironment's views wraps, or `map` if it is not a view.
jobject unwrapped(jobject map) {
  jfieldID wrapped = env()->GetFieldID(env()->GetObjectClass(map), "m", map_type);
  env()->ExceptionClear();
  return wrapped == nullptr ? map : env()->GetObjectField(map, wrapped);
}

/// Points the HashMap `to` at the buckets of `from`. A thread that is iterating over `to` keeps the
/// old buckets.
void share_contents(jobject from, jobject to) {
  jclass type = jdk_class("java.util.HashMap");
  if (env()->IsInstanceOf(from, type) == JNI_FALSE || env()->IsInstanceOf(to, type) == JNI_FALSE) {
    throw MissingMember("HashMap");
  }
  jfieldID table = required(env()->GetFieldID(type, "table", "[Ljava/util/HashMap$Node;"), "table");
  jfieldID size = required(env()->GetFieldID(type, "size", "I"), "size");
  env()->SetObjectField(to, table, env()->GetObjectField(from, table));
  env()->SetIntField(to, size, env()->GetIntField(from, size));
}

void set_variable(const std::string& name, const Value& value) {
  jclass type = jdk_class("java.lang.ProcessEnvironment");
  const auto map_named = [&](const char* field_name) {
    jfieldID field = env()->GetStaticFieldID(type, field_name, map_type);
    env()->ExceptionClear();
    return field == nullptr ? nullptr : env()->GetStaticObjectField(type, field);
  };
  // A thread that iterates over the map would get a ConcurrentModificationException from a put. So
  // we change a copy, and hand its contents to the map.
  jobject view = required(map_named("theUnmodifiableEnvironment"), "theUnmodifiableEnvironment");
  jobject copy = call_static(type, "environment", "()Ljava/util/Map;").l;
  put(copy, name, value);
  share_contents(unwrapped(copy), unwrapped(unwrapped(view)));
  // On Windows, System.getenv(name) reads a second map.
  if (jobject second = map_named("theCaseInsensitiveEnvironment")) {
    put(second, name, value);
  }
}

/// Returns whether the user set a variable, rather than a bundle. For each variable that it sets,
/// the runtime also sets the marker NATIVEBUNDLE_SET_<name>=<program>/<bundle>:<value>.
bool is_from_user(const std::string& name, const char* value) {
  const std::string prefix = "NATIVEBUNDLE_SET_";
  if (value == nullptr || name.starts_with(prefix)) {
    return false;
  }
  const auto mark = os::variable(prefix + name);
  // In a set-user-ID process os::variable returns nothing, so no value counts as the user's.
  return os::variable(name) && !(mark && mark->substr(mark->find(':') + 1) == value);
}

/// Whether this thread has failed to set a variable for Java since apply_declarations last looked.
thread_local bool mirror_failed = false;

struct Declaration {
  const nb_bundle* bundle;
  std::string name;
  std::string value;
};

std::vector<Declaration> properties_of(const nb_bundle* bundle) {
  std::vector<Declaration> properties;
  while (const nb_variable* next = nb_bundle_property(bundle, properties.size())) {
    properties.push_back({bundle, next->name, next->value});
  }
  return properties;
}

/// The properties that open bundles have set, oldest first. The monitor of java.lang.System guards
/// the list.
std::vector<Declaration>& declarations() {
  static auto* const all = new std::vector<Declaration>;  // never freed: threads outlive exit
  return *all;
}

void forget_declarations(const nb_bundle* bundle) {
  std::erase_if(declarations(), [&](const Declaration& each) { return each.bundle == bundle; });
}

/// A bundle's value is also stored under this prefix, which tells it from a user's value.
constexpr const char* mark_prefix = "nativebundle.set.";
/// That bundle's name is stored under this prefix, where the cores of other releases see it too.
constexpr const char* setter_prefix = "nativebundle.setter.";

Value get_property(jclass system, const std::string& name) {
  env()->EnsureLocalCapacity(64);
  jobject value =
      call_static(system, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;", {name}).l;
  return value == nullptr ? Value() : to_text(value);
}

bool is_users_property(jclass system, const std::string& name) {
  const Value value = get_property(system, name);
  return value && value != get_property(system, mark_prefix + name);
}

/// Gives a property a declaration's value, or removes it if `from` is null.
void set_property(jclass system, const std::string& name, const Declaration* from) {
  jobject all = call_static(system, "getProperties", "()Ljava/util/Properties;").l;
  const Value value = from != nullptr ? from->value : Value();
  put(all, name, value);
  put(all, mark_prefix + name, value);
  put(all, setter_prefix + name, from != nullptr ? nb_bundle_info(from->bundle)->name : Value());
}

/// Throws if another bundle has set a property to another value. A bundle of the same name does not
/// count, because a redeployed application's old copy stays open until its loader is collected.
void require_no_conflict(jclass system, const Declaration& property) {
  const std::string name = nb_bundle_info(property.bundle)->name;
  const std::string other = get_property(system, setter_prefix + property.name).value_or(name);
  const std::string theirs = get_property(system, property.name).value_or(property.value);
  if (other != name && theirs != property.value) {
    throw Error(NB_CLASH, "bundles " + in_quotes(name) + " and " + in_quotes(other) +
                              " need different values of the system property " + property.name +
                              detail("fix", "set that property yourself, or pack them as one"));
  }
}

}  // namespace

void mirror_variable(void* /*user*/, const char* name, const char* value) noexcept {
  const auto mirror = [&] {
    // A user's value is left alone, since its bytes may not survive conversion to a String.
    if (!is_from_user(name, value)) {
      set_variable(name, value == nullptr ? Value() : value);
    }
  };
  // There is no call in progress at exit.
  if (Call::current() != nullptr && !Call::current()->attempt(mirror) && value != nullptr) {
    mirror_failed = true;
  }
}

void apply_declarations(const nb_bundle* bundle) {
  const nb_variable* variable = nb_bundle_environment(bundle, 0);
  if (std::exchange(mirror_failed, false) && variable != nullptr) {
    throw Error(NB_LOAD_FAILED,
                "on this JVM, Java code would not see the environment variables of bundle " +
                    in_quotes(nb_bundle_info(bundle)->name) + ", such as " + variable->name +
                    detail("fix", "set them before you start the JVM"));
  }
  if (nb_bundle_property(bundle, 0) == nullptr) {
    return;
  }
  jclass system = jdk_class("java.lang.System");
  const Monitor monitor(system);
  forget_declarations(bundle);
  for (const Declaration& property : properties_of(bundle)) {
    if (!is_users_property(system, property.name)) {
      require_no_conflict(system, property);
      declarations().push_back(property);
      set_property(system, property.name, &property);
    }
  }
}

void withdraw_properties(const nb_bundle* bundle) {
  jclass system = jdk_class("java.lang.System");
  const Monitor monitor(system);
  forget_declarations(bundle);
  for (const Declaration& property : properties_of(bundle)) {
    const Declaration* earlier = nullptr;
    for (const Declaration& other : declarations()) {
      earlier = other.name == property.name ? &other : earlier;
    }
    if (get_property(system, property.name) == property.value &&
        !is_users_property(system, property.name)) {
      set_property(system, property.name, earlier);
    }
  }
}

}  // namespace nb::jni
