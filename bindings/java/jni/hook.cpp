#include "hook.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <utility>

#include "jdk.hpp"
#include "open_bundles.hpp"
#include "os/file.hpp"
#include "os/host.hpp"
#include "os/library.hpp"
#include "shims.hpp"

namespace nb::jni {
namespace {

constexpr const char* hooked_name = "findBuiltinLib";
constexpr const char* hooked_signature = "(Ljava/lang/String;)Ljava/lang/String;";

/// One copy of the core. The first in a JVM holds the hook, and the others join its list, which
/// they find by asking findBuiltinLib for `list_request`. They may be of any release, so the layout
/// and that name are frozen.
struct Finder {
  bool (*is_own_load)(const char* file) noexcept;
  /// Every copy is asked for the class loader's own bundles, before any is for other loaders'.
  jstring (*find)(JNIEnv* env, jstring file, jboolean own) noexcept;
  /// Likewise. Returns whether the file at `path` is in one of those bundles.
  bool (*prepare)(JNIEnv* env, jstring path, jboolean own) noexcept;
  std::atomic<Finder*> next;
};

/// No file has this name. The answer is the address of the first Finder, in decimal.
constexpr const char* list_request = "nativebundle/finders";

/// What this copy knows of the JVM. It is complete before its Finder can be reached.
struct Jvm {
  jstring(JNICALL* original)(JNIEnv*, jclass, jstring) = nullptr;
  void* original_load = nullptr;
  std::string folder;
  jclass vm = nullptr;
  jmethodID latest_loader = nullptr;
  bool joined = false;
};

Jvm& jvm() {
  static auto* const known = new Jvm;  // never destroyed: the JVM's threads outlive exit
  return *known;
}

/// The hash of the file name, since a thread's string would need a destructor.
std::size_t& own_load() {
  thread_local std::size_t hash = 0;
  return hash;
}

/// Whether the file that the JDK last asked about on this thread is one that a shim is loading.
bool& loading_for_shim() {
  thread_local bool loading = false;
  return loading;
}

/// Says so only once: the library's JNI_OnLoad may lead to a wrapper's request for the same name.
bool is_own_load(const char* file) noexcept {
  return own_load() == std::hash<std::string_view>()(file) && std::exchange(own_load(), 0) != 0;
}

/// The shims to ask about a file name. The JDK loads its own libraries through here too, even while
/// it reads a class from a JAR. So no Java code runs for those, and they win as they do over
/// java.library.path.
std::vector<jweak> shims_for(const std::string& name) {
  const bool of_jdk = os::status(os::join(jvm().folder, name)).kind != os::Kind::missing;
  return of_jdk ? std::vector<jweak>() : shims_that_match(name);
}

jobject calling_loader(const Call& call) {
  return call.checked(call.env()->CallStaticObjectMethod(jvm().vm, jvm().latest_loader));
}

jstring find_in_bundles(JNIEnv* env, jstring file, jboolean own) noexcept {
  return native_method(env, nullptr, [&](Call& call) -> jstring {
    for (jweak shim : shims_for(call.to_text(file))) {
      const Local core(env, core_class_of(env, shim));
      if (core.get() == nullptr) {
        continue;
      }
      const Local loader(env, calling_loader(call));
      jmethodID answer = call.checked(
          env->GetStaticMethodID(core.get(), "findLibrary",
                                 "(Ljava/lang/String;Ljava/lang/ClassLoader;Z)Ljava/lang/String;"));
      if (jobject path = call.checked(
              env->CallStaticObjectMethod(core.get(), answer, file, loader.get(), own))) {
        return static_cast<jstring>(path);
      }
    }
    return nullptr;
  });
}

bool prepare_in_bundles(JNIEnv* env, jstring path, jboolean own) noexcept {
  return native_method(env, nullptr, [&](Call& call) {
    for (jweak shim : shims_for(std::string(os::file_name(call.to_text(path))))) {
      const Local core(env, core_class_of(env, shim));
      if (core.get() == nullptr) {
        continue;
      }
      const Local loader(env, calling_loader(call));
      jmethodID prepare = call.checked(env->GetStaticMethodID(
          core.get(), "prepareFile", "(Ljava/lang/String;Ljava/lang/ClassLoader;Z)Z"));
      if (call.checked(env->CallStaticBooleanMethod(core.get(), prepare, path, loader.get(),
                                                    own)) == JNI_TRUE) {
        return true;
      }
    }
    return false;
  });
}

Finder& this_finder() {
  static Finder finder{is_own_load, find_in_bundles, prepare_in_bundles, nullptr};
  return finder;
}

/// Returns false if an exception is pending.
bool prepare_for_file(JNIEnv* env, jstring path, jboolean built_in) {
  if (std::exchange(loading_for_shim(), false) || built_in == JNI_TRUE || path == nullptr) {
    return true;
  }
  for (const bool own : {true, false}) {
    for (const Finder* finder = &this_finder(); finder != nullptr; finder = finder->next) {
      const bool found = finder->prepare(env, path, static_cast<jboolean>(own));
      const bool failed = env->ExceptionCheck() == JNI_TRUE;
      if (found || failed) {
        return !failed;
      }
    }
  }
  return true;
}

/// NativeLibraries.load, from Java 15.
template <typename... Flags>
jboolean JNICALL static_load(JNIEnv* env, jclass holder, jobject library, jstring path,
                             jboolean built_in, Flags... flags) {
  const auto original = reinterpret_cast<decltype(&static_load<Flags...>)>(jvm().original_load);
  return prepare_for_file(env, path, built_in)
             ? original(env, holder, library, path, built_in, flags...)
             : jboolean{JNI_FALSE};
}

/// Its forerunners in ClassLoader.NativeLibrary.
template <typename Result, typename... Flags>
Result JNICALL member_load(JNIEnv* env, jobject library, jstring path, jboolean built_in,
                           Flags... flags) {
  const auto original =
      reinterpret_cast<decltype(&member_load<Result, Flags...>)>(jvm().original_load);
  return prepare_for_file(env, path, built_in) ? original(env, library, path, built_in, flags...)
                                               : Result();
}

jstring JNICALL hook(JNIEnv* env, jclass holder, jstring file) {
  return native_method(env, nullptr, [&](Call& call) -> jstring {
    const std::string name = file == nullptr ? "" : call.to_text(file);
    if (name == list_request) {
      const auto address = reinterpret_cast<std::uintptr_t>(&this_finder());
      return env->NewStringUTF(std::to_string(address).c_str());
    }
    loading_for_shim() = false;
    if (jstring built_in = call.checked(jvm().original(env, holder, file))) {
      return built_in;
    }
    for (const Finder* finder = &this_finder(); finder != nullptr; finder = finder->next) {
      if (finder->is_own_load(name.c_str())) {
        loading_for_shim() = true;
        return nullptr;
      }
    }
    for (const bool own : {true, false}) {
      for (const Finder* finder = &this_finder(); finder != nullptr; finder = finder->next) {
        if (jstring path = call.checked(finder->find(env, file, static_cast<jboolean>(own)))) {
          return path;
        }
      }
    }
    loading_for_shim() = false;  // a finder may have loaded something
    return nullptr;
  });
}

void join(Finder* list) {
  for (Finder* next = nullptr; !list->next.compare_exchange_strong(next, &this_finder());) {
    list = std::exchange(next, nullptr);
  }
}

void* jdk_function(const std::string& library, const std::string& symbol) {
  try {
    // The JVM holds that library too, so the address outlives this handle.
    if (void* function = os::Library::open(library).symbol(symbol)) {
      return function;
    }
  } catch (const os::LoaderError&) {
    throw UnknownJvm(library);
  }
  throw UnknownJvm(symbol);
}

void replace(const Call& call, jclass holder, const JNINativeMethod& method) {
  if (call.env()->RegisterNatives(holder, &method, 1) != JNI_OK) {
    call.env()->ExceptionClear();
    throw UnknownJvm(method.name);
  }
}

/// Updates of one Java version differ in how many flags that method takes.
void replace_load(const Call& call, const std::string& library) {
  JNIEnv* env = call.env();
  const std::array statics = {
      native("load",
             "(Ljdk/internal/loader/NativeLibraries$NativeLibraryImpl;Ljava/lang/String;ZZ)Z",
             static_load<jboolean>),
      native("load",
             "(Ljdk/internal/loader/NativeLibraries$NativeLibraryImpl;Ljava/lang/String;ZZZ)Z",
             static_load<jboolean, jboolean>),
  };
  const std::array members = {
      native("load", "(Ljava/lang/String;Z)V", member_load<void>),
      native("load", "(Ljava/lang/String;ZZ)V", member_load<void, jboolean>),
      native("load0", "(Ljava/lang/String;Z)Z", member_load<jboolean>),
      native("load0", "(Ljava/lang/String;ZZ)Z", member_load<jboolean, jboolean>),
  };
  const auto replace_one = [&](jclass holder, const auto& methods, auto find, const char* prefix) {
    for (const JNINativeMethod& method : methods) {
      if ((env->*find)(holder, method.name, method.signature) != nullptr) {
        jvm().original_load = jdk_function(library, std::string(prefix) + method.name);
        replace(call, holder, method);
        return;
      }
      env->ExceptionClear();
    }
    throw UnknownJvm(std::string(prefix) + "load");
  };
  if (jclass holder = find_boot_class(call, "jdk.internal.loader.NativeLibraries")) {
    replace_one(holder, statics, &JNIEnv::GetStaticMethodID,
                "Java_jdk_internal_loader_NativeLibraries_");
  } else {
    replace_one(require_boot_class(call, "java.lang.ClassLoader$NativeLibrary"), members,
                &JNIEnv::GetMethodID, "Java_java_lang_ClassLoader_00024NativeLibrary_");
  }
}

void take_over(const Call& call, jclass holder, const char* symbol, const std::string& library) {
  jvm().original = reinterpret_cast<decltype(Jvm::original)>(jdk_function(library, symbol));
  replace_load(call, library);
  replace(call, holder, native(hooked_name, hooked_signature, hook));
}

/// Java's `synchronized`, which is one lock for all copies of the core.
class Monitor {
 public:
  Monitor(JNIEnv* env, jobject object) : env_(env), object_(object) { env_->MonitorEnter(object_); }
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor() { env_->MonitorExit(object_); }

 private:
  JNIEnv* env_;
  jobject object_;
};

}  // namespace

void install_hook(const Call& call, const std::string& java_library) {
  JNIEnv* env = call.env();
  jclass holder = find_boot_class(call, "jdk.internal.loader.NativeLibraries");
  const char* symbol = "Java_jdk_internal_loader_NativeLibraries_findBuiltinLib";
  if (holder == nullptr) {  // before Java 15
    holder = require_boot_class(call, "java.lang.ClassLoader");
    symbol = "Java_java_lang_ClassLoader_findBuiltinLib";
  }
  const Monitor monitor(env, holder);
  if (jvm().joined) {
    return;
  }
  jmethodID hooked = require_static(call, holder, hooked_name, hooked_signature);
  require_load_as(call);
  jclass vm = require_boot_class(call, "jdk.internal.misc.VM", "sun.misc.VM");
  jvm().latest_loader =
      require_static(call, vm, "latestUserDefinedLoader", "()Ljava/lang/ClassLoader;");
  jvm().vm = static_cast<jclass>(env->NewGlobalRef(vm));
  jvm().folder = os::parent(java_library);
  os::at_exit([] {});  // keeps this code mapped

  jstring request = call.checked(env->NewStringUTF(list_request));
  if (jobject list = call.checked(env->CallStaticObjectMethod(holder, hooked, request))) {
    const auto address =
        static_cast<std::uintptr_t>(std::stoull(call.to_text(static_cast<jstring>(list))));
    join(reinterpret_cast<Finder*>(address));  // NOLINT(performance-no-int-to-ptr)
  } else {
    take_over(call, holder, symbol, java_library);
  }
  jvm().joined = true;
}

void expect_own_load(std::string_view file) { own_load() = std::hash<std::string_view>()(file); }

}  // namespace nb::jni
