#include "hook.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "call.hpp"
#include "os/file.hpp"
#include "os/library.hpp"
#include "shared_core.hpp"

namespace nb::jni {
namespace {

constexpr const char* hooked_name = "findBuiltinLib";
constexpr const char* hooked_signature = "(Ljava/lang/String;)Ljava/lang/String;";

/// The entry points of one copy of the core. The first copy in a JVM installs the hook. Later
/// copies add themselves to its linked list, which they find by passing `list_request` to
/// findBuiltinLib. They may be from any release, so this layout and that name must never change.
struct Finder {
  bool (*is_own_load)(const char* file) noexcept;
  /// Returns the path of the requested library, or null. Every copy is first asked with `own` set,
  /// to search the calling class loader's bundles, and only then about other loaders' bundles.
  jstring (*find)(JNIEnv* env, jstring request, jboolean own) noexcept;
  /// Loads the dependencies of the file at `path`. Returns whether it is in one of the bundles.
  bool (*prepare)(JNIEnv* env, jstring path, jboolean own) noexcept;
  std::atomic<Finder*> next;
};

/// No file has this name. The hook answers it with the address of the first Finder, in decimal.
constexpr const char* list_request = "nativebundle/finders";

/// This core's hook state. Once install_hook has added its Finder and returned, only `shims`
/// changes.
struct Jvm {
  void* original_find = nullptr;
  void* original_load = nullptr;
  std::string java_library;
  std::string failure;
  std::string ffm_failure;
  Finder* first = nullptr;
  std::mutex mutex;
  /// The class Core of each shim.
  std::vector<jweak> shims;
};

Jvm& jvm() {
  static auto* const known = new Jvm;  // never destroyed: the JVM's threads outlive exit
  return *known;
}

/// The path that load_as is loading on this thread, until findBuiltinLib has been asked about it.
thread_local const std::string* own_load = nullptr;

/// Whether the file that the JDK last asked about on this thread is one that a shim is loading.
thread_local bool loading_for_shim = false;

/// Returns whether `file` is what load_as is loading. It returns true only once for each load,
/// because the library's JNI_OnLoad may run Java code that asks for the same name.
bool is_own_load(const char* file) noexcept {
  return own_load != nullptr && os::file_name(*own_load) == file &&
         std::exchange(own_load, nullptr) != nullptr;
}

/// Returns whether the JDK has a library of that name. The JDK loads its own libraries through the
/// hook too, even in the middle of reading a class from a JAR, so the hook must run no Java code
/// for them. They win over bundles, as they do over java.library.path.
bool is_jdk_library(std::string_view file) {
  return os::status(os::join(os::parent(jvm().java_library), file)).kind != os::Kind::missing;
}

jobject calling_loader() {
  return call_static(jdk_class("jdk.internal.misc.VM", "sun.misc.VM"), "latestUserDefinedLoader",
                     "()Ljava/lang/ClassLoader;")
      .l;
}

std::vector<jclass> living_shims() {
  std::vector<jclass> shims;
  const std::lock_guard lock(jvm().mutex);
  env()->EnsureLocalCapacity(static_cast<jint>(jvm().shims.size()) + 64);
  std::erase_if(jvm().shims, [&](jweak shim) {
    if (jobject core = env()->NewLocalRef(shim)) {
      shims.push_back(static_cast<jclass>(core));
      return false;
    }
    env()->DeleteWeakGlobalRef(shim);
    return true;
  });
  return shims;
}

jstring ask_own_shims(jstring request, jboolean own) {
  jobject loader = calling_loader();
  for (jclass core : living_shims()) {
    if (jobject path = call_static(core, "answer",
                                   "(Ljava/lang/String;Ljava/lang/ClassLoader;Z)Ljava/lang/String;",
                                   {request, loader, own})
                           .l) {
      return static_cast<jstring>(path);
    }
  }
  return nullptr;
}

jstring find_in_bundles(JNIEnv* jni, jstring request, jboolean own) noexcept {
  return native_method(jni, nullptr, [&] {
    return is_jdk_library(to_text(request)) ? nullptr : ask_own_shims(request, own);
  });
}

bool prepare_in_bundles(JNIEnv* jni, jstring path, jboolean own) noexcept {
  return native_method(jni, nullptr, [&] {
    const std::string text = to_text(path);
    return !is_jdk_library(os::file_name(text)) &&
           ask_own_shims(to_string("load/" + text), own) != nullptr;
  });
}

Finder this_finder{is_own_load, find_in_bundles, prepare_in_bundles, nullptr};

/// Calls `function` of each Finder in turn, until one answers or leaves an exception pending.
template <typename Function>
auto ask_finders(Function Finder::*function, JNIEnv* jni, jstring request) {
  decltype((this_finder.*function)(jni, request, JNI_TRUE)) answer{};
  for (const jboolean own : {jboolean{JNI_TRUE}, jboolean{JNI_FALSE}}) {
    for (const Finder* finder = jvm().first;
         finder != nullptr && jni->ExceptionCheck() == JNI_FALSE && !answer;
         finder = finder->next) {
      answer = (finder->*function)(jni, request, own);
    }
  }
  return answer;
}

/// Loads the dependencies of a bundled file that the JDK is about to open. Returns false if an
/// exception is pending.
bool prepare_for_file(JNIEnv* jni, jstring path, jboolean built_in) {
  if (!std::exchange(loading_for_shim, false) && built_in == JNI_FALSE && path != nullptr) {
    ask_finders(&Finder::prepare, jni, path);
  }
  return jni->ExceptionCheck() == JNI_FALSE;
}

/// Replaces NativeLibraries.load, in Java 15 and later.
template <typename... Flags>
jboolean JNICALL static_load(JNIEnv* jni, jclass holder, jobject library, jstring path,
                             jboolean built_in, Flags... flags) {
  const auto original = reinterpret_cast<decltype(&static_load<Flags...>)>(jvm().original_load);
  return prepare_for_file(jni, path, built_in)
             ? original(jni, holder, library, path, built_in, flags...)
             : jboolean{JNI_FALSE};
}

/// Replaces ClassLoader.NativeLibrary.load or load0, before Java 15.
template <typename Result, typename... Flags>
Result JNICALL member_load(JNIEnv* jni, jobject library, jstring path, jboolean built_in,
                           Flags... flags) {
  const auto original =
      reinterpret_cast<decltype(&member_load<Result, Flags...>)>(jvm().original_load);
  return prepare_for_file(jni, path, built_in) ? original(jni, library, path, built_in, flags...)
                                               : Result();
}

jstring JNICALL find_builtin(JNIEnv* jni, jclass holder, jstring file) {
  return native_method(jni, nullptr, [&]() -> jstring {
    const std::string name = file == nullptr ? "" : to_text(file);
    if (name == list_request) {
      return to_string(std::to_string(reinterpret_cast<std::uintptr_t>(&this_finder)));
    }
    loading_for_shim = false;
    jstring built_in =
        reinterpret_cast<decltype(&find_builtin)>(jvm().original_find)(jni, holder, file);
    check();
    for (const Finder* finder = jvm().first; finder != nullptr; finder = finder->next) {
      loading_for_shim = loading_for_shim || finder->is_own_load(name.c_str());
    }
    if (built_in != nullptr || loading_for_shim) {
      return built_in;
    }
    jstring path = ask_shims(name);
    loading_for_shim = false;  // a nested load by a Finder may have set it
    return path;
  });
}

/// Hooks the JDK's method that opens a library. The number of its boolean parameters differs even
/// between updates of one Java version, so this tries each known signature.
void replace_load(jclass libraries) {
  const std::array statics = {
      native("load",
             "(Ljdk/internal/loader/NativeLibraries$NativeLibraryImpl;Ljava/lang/String;ZZZ)Z",
             static_load<jboolean, jboolean>),
      native("load",
             "(Ljdk/internal/loader/NativeLibraries$NativeLibraryImpl;Ljava/lang/String;ZZ)Z",
             static_load<jboolean>),
  };
  const std::array members = {
      native("load", "(Ljava/lang/String;Z)V", member_load<void>),
      native("load", "(Ljava/lang/String;ZZ)V", member_load<void, jboolean>),
      native("load0", "(Ljava/lang/String;Z)Z", member_load<jboolean>),
      native("load0", "(Ljava/lang/String;ZZ)Z", member_load<jboolean, jboolean>),
  };
  const auto replace_one = [&](jclass holder, std::span<const JNINativeMethod> methods,
                               decltype(&has_method) has, const std::string& prefix) {
    for (const JNINativeMethod& method : methods) {
      if (has(holder, method.name, method.signature)) {
        replace_jdk_method(holder, method, prefix + method.name, jvm().original_load);
        return;
      }
    }
    throw MissingMember("a known method for loading a library");
  };
  if (libraries != nullptr) {
    replace_one(libraries, statics, has_static_method, "Java_jdk_internal_loader_NativeLibraries_");
  } else {
    replace_one(jdk_class("java.lang.ClassLoader$NativeLibrary"), members, has_method,
                "Java_java_lang_ClassLoader_00024NativeLibrary_");
  }
}

/// Adds this core's Finder to the list, and installs the hook if no other core has done so.
void list_this_finder(jclass libraries, jclass holder) {
  calling_loader();  // fails early if this JVM cannot report the calling class loader
  if (jobject list = call_static(holder, hooked_name, hooked_signature, {list_request}).l) {
    jvm().first =
        to_pointer<Finder*>(static_cast<jlong>(std::strtoull(to_text(list).c_str(), nullptr, 10)));
    Finder* last = jvm().first;
    for (Finder* next = nullptr; !last->next.compare_exchange_strong(next, &this_finder);) {
      last = std::exchange(next, nullptr);
    }
    return;
  }
  replace_load(libraries);
  replace_jdk_method(holder, native(hooked_name, hooked_signature, find_builtin),
                     libraries != nullptr
                         ? "Java_jdk_internal_loader_NativeLibraries_findBuiltinLib"
                         : "Java_java_lang_ClassLoader_findBuiltinLib",
                     jvm().original_find);
  jvm().first = &this_finder;
}

/// Returns the address of a JNI function in libjava, or null. The JVM keeps libjava loaded, so the
/// address stays valid.
void* find_in_libjava(const std::string& symbol) {
  const os::Library libjava = os::Library::open(jvm().java_library);
  void* address = libjava.symbol(symbol);
  // On 32-bit Windows, a stdcall function's name ends with the size of its arguments.
  for (int size = 12; address == nullptr && size <= 28; size += 4) {
    address = libjava.symbol("_" + symbol + "@" + std::to_string(size));
  }
  return address;
}

/// Returns "", or the reason why `api` will not be served.
std::string try_to_install(const std::string& api, Work install) {
  return Call::current()->attempt(install)
             ? ""
             : api + " will not find bundled libraries, since " + Call::current()->failure;
}

}  // namespace

jobjectArray install_hook(jstring java_library) {
  jclass libraries = find_jdk_class("jdk.internal.loader.NativeLibraries");  // from Java 15
  jclass holder = libraries != nullptr ? libraries : jdk_class("java.lang.ClassLoader");
  const Monitor monitor(holder);
  if (jvm().first == nullptr) {
    jvm().java_library = to_text(java_library);
    jvm().failure =
        try_to_install("System.loadLibrary", [&] { list_this_finder(libraries, holder); });
    constexpr jint java_19 = 0x00130000;
    if (jvm().failure.empty() && env()->GetVersion() >= java_19) {
      jvm().ffm_failure = try_to_install("libraryLookup", [] { install_ffm_hooks(); });
    }
  }
  const std::lock_guard lock(jvm().mutex);
  jvm().shims.push_back(env()->NewWeakGlobalRef(env()->GetObjectClass(Call::current()->core)));
  return to_strings({jvm().failure, jvm().ffm_failure});
}

void load_as(jclass caller, const std::string& path) {
  // Calling Runtime.load0 directly would skip System.load's check for native access.
  constexpr jint java_24 = 0x00180000;
  if (env()->GetVersion() >= java_24) {
    call_static(jdk_class("jdk.internal.reflect.Reflection"), "ensureNativeAccess",
                "(Ljava/lang/Class;Ljava/lang/Class;Ljava/lang/String;Z)V",
                {caller, jdk_class("java.lang.System"), "load", jboolean{JNI_FALSE}});
  }
  jobject runtime =
      call_static(jdk_class("java.lang.Runtime"), "getRuntime", "()Ljava/lang/Runtime;").l;
  own_load = &path;
  const std::unique_ptr<const std::string, void (*)(const std::string*)> take_back(
      &path, [](const std::string* /*path*/) { own_load = nullptr; });
  call(runtime, "load0", "(Ljava/lang/Class;Ljava/lang/String;)V", {caller, path});
}

jstring ask_shims(const std::string& request) {
  jstring answer = ask_finders(&Finder::find, env(), to_string(request));
  check();
  return answer;
}

void replace_jdk_method(jclass holder, const JNINativeMethod& method, const std::string& symbol,
                        void*& original) {
  if (original == nullptr) {
    original = required(find_in_libjava(symbol), symbol.c_str());
  }
  // HotSpot prints a warning on the program's stdout unless the caller is a class of the JDK's.
  run_as_jdk([&] { env()->RegisterNatives(holder, &method, 1); });
}

}  // namespace nb::jni
