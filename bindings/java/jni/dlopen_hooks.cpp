// The hooks for JNA and FFM, which open a library with dlopen and not with System.loadLibrary.
#include <map>
#include <mutex>

#include "api/for_jni.hpp"
#include "call.hpp"
#include "hook.hpp"
#include "os/host.hpp"

namespace nb::jni {
namespace {

struct JvmLibrary {
  const nb_bundle* bundle;
  std::string path;
};

struct Ffm {
  void* original_open = nullptr;
  /// The function that find_entry forwards to: the JDK's findEntry0, or another core's hook. It is
  /// null if this core has not hooked findEntry0.
  void* next_find = nullptr;
  std::mutex mutex;
  /// Maps each dlopen handle that we have given the JVM to its bundled library.
  std::map<void*, JvmLibrary> libraries;
};

Ffm& ffm() {
  static auto* const known = new Ffm;  // never destroyed: the JVM's threads outlive exit
  return *known;
}

/// Returns the address of a JNI function in the libraries that `type`'s class loader has, or 0.
jlong find_native(jclass type, const std::string& symbol) {
  jclass loaders = jdk_class("java.lang.ClassLoader");
  jobject loader = call(type, "getClassLoader", "()Ljava/lang/ClassLoader;").l;
  constexpr const char* before_24 = "(Ljava/lang/ClassLoader;Ljava/lang/String;)J";
  constexpr const char* from_24 =
      "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
  return has_static_method(loaders, "findNative", from_24)
             ? call_static(loaders, "findNative", from_24, {loader, type, symbol, symbol}).j
             : call_static(loaders, "findNative", before_24, {loader, symbol}).j;
}

/// Replaces JNA's Native.open. On Linux, JNA's default flags would put all of a library's
/// dependencies into the global scope, so RTLD_GLOBAL is dropped for a bundled library.
jlong JNICALL open_for_jna(JNIEnv* jni, jclass jna, jstring name, jint flags) {
  return native_method(jni, nullptr, [&] {
    jlong original = find_native(jna, "Java_com_sun_jna_Native_open");
    if (original == 0) {
      original = find_native(jna, "_Java_com_sun_jna_Native_open@16");  // 32-bit Windows
    }
    constexpr jint by_default = -1;  // JNA's value for RTLD_LAZY | RTLD_GLOBAL
    constexpr jint rtld_lazy = 0x1;
    constexpr jint rtld_global = 0x100;
    const bool global = os::platform().starts_with("linux") && (flags & rtld_global) != 0;
    if (jstring path = name == nullptr
                           ? nullptr
                           : ask_shims((global ? "jna-global/" : "jna/") + to_text(name))) {
      name = path;
      flags = !global ? flags : (flags == by_default ? rtld_lazy : flags & ~rtld_global);
    }
    return required(to_pointer<decltype(&open_for_jna)>(original), "JNA's open")(jni, jna, name,
                                                                                 flags);
  });
}

/// Replaces RawNativeLibraries.load0, which SymbolLookup.libraryLookup calls.
jboolean JNICALL open_for_ffm(JNIEnv* jni, jclass holder, jobject library, jstring name) {
  return native_method(jni, nullptr, [&] {
    jstring path = ask_shims("ffm/" + to_text(name));
    return reinterpret_cast<decltype(&open_for_ffm)>(ffm().original_open)(
        jni, holder, library, path != nullptr ? path : name);
  });
}

/// Replaces NativeLibrary.findEntry0, to hide the symbols of a bundled library's dependencies from
/// SymbolLookup.loaderLookup. dlsym would find them, and loaderLookup tries libraries in an order
/// that changes from run to run. Given a null handle, this returns its own address, so that another
/// core can chain to it.
jlong JNICALL find_entry(JNIEnv* jni, jclass holder, jlong handle, jstring name) {
  if (handle == 0) {
    return to_number(&find_entry);
  }
  const auto next = reinterpret_cast<decltype(&find_entry)>(ffm().next_find);
  const jlong address = next(jni, holder, handle, name);
  return address == 0 ? 0 : native_method(jni, nullptr, [&]() -> jlong {
    std::unique_lock lock(ffm().mutex);
    const auto found = ffm().libraries.find(to_pointer<void*>(handle));
    const std::string library = found == ffm().libraries.end() ? "" : found->second.path;
    lock.unlock();
    // The JVM binds native methods through findEntry0 too, so JNI functions stay visible.
    const bool is_hidden = !library.empty() && !to_text(name).starts_with("Java_") &&
                           for_jni::is_of_dependency(to_pointer<void*>(address), library);
    return is_hidden ? 0 : address;
  });
}

}  // namespace

void JNICALL install_jna_hook(JNIEnv* jni, jclass /*core*/, jclass jna) {
  const JNINativeMethod method = native("open", "(Ljava/lang/String;I)J", open_for_jna);
  jni->RegisterNatives(jna, &method, 1);
  jni->ExceptionClear();  // JNA 3 has no such method
}

void install_ffm_hooks() {
  replace_jdk_method(
      jdk_class("jdk.internal.loader.RawNativeLibraries"),
      native("load0",
             "(Ljdk/internal/loader/RawNativeLibraries$RawNativeLibraryImpl;Ljava/lang/String;)Z",
             open_for_ffm),
      "Java_jdk_internal_loader_RawNativeLibraries_load0", ffm().original_open);
  if (!os::platform().starts_with("linux")) {
    return;
  }
  jclass holder = jdk_class("jdk.internal.loader.NativeLibrary");
  const JNINativeMethod method = native("findEntry0", "(JLjava/lang/String;)J", find_entry);
  // Another core's hook answers a null handle with its address. The JDK finds no symbol "/".
  ffm().next_find =
      to_pointer<void*>(call_static(holder, method.name, method.signature, {jlong{0}, "/"}).j);
  replace_jdk_method(holder, method, "Java_jdk_internal_loader_NativeLibrary_findEntry0",
                     ffm().next_find);
}

void remember_jvm_library(const nb_bundle* bundle, const std::string& path,
                          const std::string& library) {
  if (const auto loaded =
          ffm().next_find == nullptr ? std::nullopt : os::Library::find_loaded(path)) {
    const std::lock_guard lock(ffm().mutex);
    ffm().libraries[loaded->native_handle()] = {bundle, library};
  }
}

void forget_jvm_libraries(const nb_bundle* bundle) {
  const std::lock_guard lock(ffm().mutex);
  std::erase_if(ffm().libraries, [&](const auto& each) { return each.second.bundle == bundle; });
}

}  // namespace nb::jni
