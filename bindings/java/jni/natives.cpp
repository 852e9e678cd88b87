// The native methods of the Java class Core. Core.java says what each one does.
#include "natives.hpp"

#include <array>
#include <forward_list>

#include "api/for_jni.hpp"
#include "api/shims.h"
#include "call.hpp"
#include "handover.hpp"
#include "hook.hpp"
#include "os/host.hpp"
#include "shared_core.hpp"

namespace nb::jni {
namespace {

Handover& handover_of(jlong handle) { return *to_pointer<Handover*>(handle); }
nb_bundle* bundle_of(jlong handle) { return handover_of(handle).bundle(); }

const char* flag(bool value) { return value ? "1" : "0"; }

/// Converts Java's strings for the C API, and owns the results. Null gives a null pointer.
class CStrings {
 public:
  const char* text(jobject string) {
    return string == nullptr ? nullptr : texts_.emplace_front(to_text(string)).c_str();
  }

  /// Returns a null-terminated array.
  const char* const* list(jobjectArray strings) {
    if (strings == nullptr) {
      return nullptr;
    }
    const jsize count = env()->GetArrayLength(strings);
    env()->EnsureLocalCapacity(4 * count + 64);
    std::vector<const char*>& pointers = lists_.emplace_front(static_cast<std::size_t>(count) + 1);
    for (jsize at = 0; at < count; ++at) {
      pointers[static_cast<std::size_t>(at)] = text(env()->GetObjectArrayElement(strings, at));
    }
    return pointers.data();
  }

 private:
  std::forward_list<std::string> texts_;
  std::forward_list<std::vector<const char*>> lists_;
};

nb_options default_options() {
  nb_options options{};
  options.size = sizeof options;
  return options;
}

std::vector<std::size_t> requested(jlong handle, jstring library) {
  return for_jni::requested(bundle_of(handle), CStrings().text(library));
}

/// The log sink. A bundle keeps no Java reference, so a message goes to the Core object of this
/// thread's current call.
void log_to_java(void* /*user*/, nb_log_level level, const char* message) noexcept {
  if (const Call* current = Call::current(); current != nullptr && current->core != nullptr) {
    // A separate Call keeps a logger's exception from becoming the cause of the outer call's error.
    Call(current->env, current->core).attempt([&] {
      call(current->core, "log", "(ILjava/lang/String;)V", {static_cast<jint>(level), message});
    });
  }
}

jstring version_in(jobject source, jstring name) {
  CStrings strings;
  nb_options options = default_options();
  options.name = strings.text(name);
  options.log = NB_LOG_OFF;
  const nb_source callbacks = serve(source);
  nb_description* description = nullptr;
  check(nb_describe_source(&callbacks, &options, &description));
  const std::string version = nb_description_summary(description)->version;
  nb_description_release(description);
  return to_string(version);
}

jlong open_source(jobject source, jstring name, jstring version, jstring first_root,
                  jobjectArray settings, jobjectArray system_search, jobjectArray trusted_keys,
                  jboolean has_sink, jboolean refuse_copies, jobject owner) {
  CStrings strings;
  nb_options options = default_options();
  options.name = strings.text(name);
  options.version = strings.text(version);
  options.host_tmpdir = strings.text(first_root);
  options.settings = strings.list(settings);
  options.system_search = strings.list(system_search);
  options.trusted_keys = strings.list(trusted_keys);
  options.log_sink = has_sink == JNI_TRUE ? log_to_java : nullptr;
  options.refuse_system_copies = refuse_copies;
  options.host_setenv = mirror_variable;

  const nb_source callbacks = serve(source);
  nb_bundle* bundle = nullptr;
  check(nb_open_source(&callbacks, &options, &bundle));
  auto* handover = new Handover(bundle);
  if (owner != nullptr) {
    run_when_collected(
        owner, [](void* own) { delete static_cast<Handover*>(own); }, handover);
  }
  try {
    apply_declarations(bundle);
  } catch (const Error&) {
    handover->close();
    throw;
  }
  return to_number(handover);
}

jobjectArray load(jlong handle, jstring library, jclass caller, jboolean register_with_jvm) {
  apply_declarations(bundle_of(handle));  // another class loader's copy may have overwritten them
  std::vector<std::string> registered;
  for (const std::size_t file : requested(handle, library)) {
    if (register_with_jvm == JNI_TRUE) {
      handover_of(handle).load(file, caller, registered);
    } else {
      handover_of(handle).preload(file, caller);
    }
  }
  return to_strings(registered);
}

jstring path_in_jvm(jlong handle, jstring library, jclass caller) {
  return to_string(handover_of(handle).path_in_jvm(requested(handle, library).front(), caller));
}

jstring prepare_dlopen(jlong handle, jstring library, jboolean global) {
  const std::size_t file = requested(handle, library).front();
  return to_string(for_jni::prepare_dlopen(bundle_of(handle), file, global == JNI_TRUE));
}

jobjectArray passive_entries(jlong handle) {
  std::vector<std::string> names;
  for (const std::size_t entry : requested(handle, nullptr)) {
    if (!handover_of(handle).reaches_on_load(entry)) {
      names.emplace_back(nb_bundle_file(bundle_of(handle), entry)->name);
    }
  }
  return to_strings(names);
}

jobjectArray classes_of(jlong handle, jstring library, jboolean whole_file) {
  const std::string name = library == nullptr ? "" : to_text(library);
  std::set<std::string> classes;
  for (std::size_t at = 0; at < nb_bundle_info(bundle_of(handle))->file_count; ++at) {
    const nb_file* file = nb_bundle_file(bundle_of(handle), at);
    if (file->jni != 0 && (name.empty() || name == file->name)) {
      Call::current()->attempt(
          [&] { add_exported_classes(file->path, whole_file == JNI_TRUE, classes); });
    }
  }
  return to_strings({classes.begin(), classes.end()});
}

jobjectArray match(jlong handle, jstring wanted) {
  const nb_bundle* bundle = bundle_of(handle);
  const std::string request = to_text(wanted);
  const for_jni::Match found = for_jni::match(bundle, request);
  if (found.count == 0) {
    return nullptr;
  }
  const nb_file& file = *nb_bundle_file(bundle, found.file);
  const bool declares =
      nb_bundle_property(bundle, 0) != nullptr || nb_bundle_environment(bundle, 0) != nullptr;
  return to_strings({found.count == 1 ? file.name : request, found.count == 1 ? file.sha256 : "",
                     flag(found.is_exact), flag(found.is_public),
                     flag(handover_of(handle).is_registered(found.file)), flag(declares)});
}

jstring find(jlong handle, jstring name) {
  const nb_file* file = nullptr;
  check(nb_bundle_find(bundle_of(handle), to_text(name).c_str(), &file));
  return to_string(file->path);
}

jobjectArray info(jlong handle) {
  const nb_info& facts = *nb_bundle_info(bundle_of(handle));
  return to_strings({facts.version, facts.platform, facts.variant, facts.directory,
                     flag(facts.cached != 0), flag(facts.overridden != 0),
                     flag(facts.in_memory != 0)});
}

jobjectArray report(jlong handle) {
  const nb_bundle* bundle = bundle_of(handle);
  std::vector<std::string> fields;
  for (const nb_stage stage :
       {NB_STAGE_MANIFEST, NB_STAGE_CHOOSE, NB_STAGE_UNPACK, NB_STAGE_LOAD}) {
    fields.push_back(std::to_string(nb_bundle_nanoseconds(bundle, stage)));
  }
  fields.push_back(std::to_string(nb_bundle_info(bundle)->passed_over_count));
  for (std::size_t at = 0; at < nb_bundle_info(bundle)->passed_over_count; ++at) {
    const nb_passed_over* other = nb_bundle_passed_over(bundle, at);
    fields.emplace_back(other->variant);
    fields.emplace_back(other->reason);
  }
  for (std::size_t at = 0; at < nb_bundle_info(bundle)->file_count; ++at) {
    const nb_file* file = nb_bundle_file(bundle, at);
    const std::string size = std::to_string(file->size);
    const std::string role = std::to_string(file->role);
    for (const char* field : {file->name, file->path, file->sha256, size.c_str(), role.c_str(),
                              flag(file->jni != 0), flag(nb_bundle_is_loaded(bundle, at) != 0)}) {
      fields.emplace_back(field);
    }
  }
  return to_strings(fields);
}

jboolean has_registered(jlong handle, jboolean only_jni) {
  return static_cast<jboolean>(handover_of(handle).is_any_registered(only_jni == JNI_TRUE));
}

void close(jlong handle) { handover_of(handle).close(); }

/// The java.lang.instrument specification requires a system class loader to have this method.
void add_to_class_path(jobject loader, jstring jar) {
  call(loader, "appendToClassPathForInstrumentation", "(Ljava/lang/String;)V", {jar});
}

/// Uses a private method of Java 9 and later, as getResources would also search the JDK's modules.
jobject on_class_path(jobject loader, jstring resource) {
  constexpr const char* name = "findResourcesOnClassPath";
  constexpr const char* signature = "(Ljava/lang/String;)Ljava/util/Enumeration;";
  return has_method(env()->GetObjectClass(loader), name, signature)
             ? call(loader, name, signature, {resource}).l
             : nullptr;
}

jstring variable(jstring name) { return to_string(os::variable(to_text(name)).value_or("")); }

void cache_core(jobjectArray settings, jstring name, jbyteArray content) {
  std::vector<jbyte> bytes(static_cast<std::size_t>(env()->GetArrayLength(content)));
  env()->GetByteArrayRegion(content, 0, static_cast<jsize>(bytes.size()), bytes.data());
  CStrings strings;
  nb_options options = default_options();
  options.settings = strings.list(settings);
  options.log = NB_LOG_OFF;
  nb_cache_core_for_shim(&options, strings.text(name), bytes.data(), bytes.size());
}

/// CoreMethod<body>::run is the JNI function that runs `body` for an instance of Core.
template <auto body>
struct CoreMethod;

template <typename Result, typename... Arguments, Result (*body)(Arguments...)>
struct CoreMethod<body> {
  static Result JNICALL run(JNIEnv* jni, jobject core, Arguments... arguments) {
    return native_method(jni, core, [&] { return body(arguments...); });
  }
};

template <auto body>
JNINativeMethod method(const char* name, const char* signature) {
  return native(name, signature, CoreMethod<body>::run);
}

}  // namespace

void bind_natives(jclass core) {
  const std::array methods = {
      method<open_source>(
          "openSource",
          "(Ljava/lang/Object;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;"
          "[Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/String;ZZLjava/lang/ClassLoader;)J"),
      method<version_in>("versionIn", "(Ljava/lang/Object;Ljava/lang/String;)Ljava/lang/String;"),
      method<load>("load", "(JLjava/lang/String;Ljava/lang/Class;Z)[Ljava/lang/String;"),
      method<path_in_jvm>("pathInJvm", "(JLjava/lang/String;Ljava/lang/Class;)Ljava/lang/String;"),
      method<prepare_dlopen>("prepareDlopen", "(JLjava/lang/String;Z)Ljava/lang/String;"),
      method<passive_entries>("passiveEntries", "(J)[Ljava/lang/String;"),
      method<classes_of>("classesOf", "(JLjava/lang/String;Z)[Ljava/lang/String;"),
      method<match>("match", "(JLjava/lang/String;)[Ljava/lang/String;"),
      method<find>("find", "(JLjava/lang/String;)Ljava/lang/String;"),
      method<info>("info", "(J)[Ljava/lang/String;"),
      method<report>("report", "(J)[Ljava/lang/String;"),
      method<has_registered>("hasRegistered", "(JZ)Z"),
      method<close>("close", "(J)V"),
      method<install_hook>("installHook", "(Ljava/lang/String;)[Ljava/lang/String;"),
      native("installJnaHook", "(Ljava/lang/Class;)V", install_jna_hook),
      method<add_to_class_path>("addToClassPath", "(Ljava/lang/ClassLoader;Ljava/lang/String;)V"),
      method<on_class_path>("onClassPath",
                            "(Ljava/lang/ClassLoader;Ljava/lang/String;)Ljava/util/Enumeration;"),
      method<variable>("variable", "(Ljava/lang/String;)Ljava/lang/String;"),
      method<cache_core>("cacheCore", "([Ljava/lang/String;Ljava/lang/String;[B)V"),
      method<share_core>("share", "(Ljava/lang/String;)Z"),
  };
  env()->RegisterNatives(core, methods.data(), static_cast<jint>(methods.size()));
  check();
}

}  // namespace nb::jni
