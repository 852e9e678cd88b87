#include "shims.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <string_view>
#include <vector>

#include "natives.hpp"
#include "open_bundles.hpp"
#include "os/host.hpp"

namespace nb::jni {
namespace {

struct Shim {
  jweak core;
  /// It loaded our file, so the JVM calls JNI_OnUnload when it goes.
  bool has_the_file;
};

struct Shims {
  std::mutex mutex;
  std::vector<Shim> all;
  /// A java.lang.ref.Cleaner, from the first shim that joins.
  jobject cleaner = nullptr;
};

Shims& shims() {
  static auto* const known = new Shims;  // never destroyed: the JVM's threads outlive exit
  return *known;
}

bool add_shim(JNIEnv* env, jclass core, bool has_the_file) {
  if (!bind_natives(env, core)) {
    return false;
  }
  const std::lock_guard lock(shims().mutex);
  shims().all.push_back({env->NewWeakGlobalRef(core), has_the_file});
  return true;
}

/// When a shim's own class loader is collected, none of its code can run to close its bundles.
/// Java 8 unloads a file before it clears the weak references to its loader's classes.
void close_for_the_departed(JNIEnv* env, bool file_was_unloaded) {
  std::vector<jweak> departed;
  std::unique_lock lock(shims().mutex);
  std::erase_if(shims().all, [&](const Shim& shim) {
    const bool gone =
        shim.has_the_file ? file_was_unloaded : env->IsSameObject(shim.core, nullptr) == JNI_TRUE;
    if (gone) {
      departed.push_back(shim.core);
    }
    return gone;
  });
  lock.unlock();
  for (jweak shim : departed) {
    close_bundles_of(shim);
    env->DeleteWeakGlobalRef(shim);
  }
}

void JNICALL run_after_collection(JNIEnv* env, jobject /*meeting_point*/) {
  native_method(env, nullptr, [&](Call& /*call*/) { close_for_the_departed(env, false); });
}

/// Its thread, unlike one of ours, inherits nothing that would keep a class loader alive.
jobject cleaner(const Call& call) {
  JNIEnv* env = call.env();
  std::unique_lock lock(shims().mutex);
  if (shims().cleaner != nullptr) {
    return shims().cleaner;
  }
  lock.unlock();
  jclass type = call.checked(env->FindClass("java/lang/ref/Cleaner"));
  jmethodID create =
      call.checked(env->GetStaticMethodID(type, "create", "()Ljava/lang/ref/Cleaner;"));
  jobject made = call.checked(env->CallStaticObjectMethod(type, create));
  lock.lock();
  if (shims().cleaner == nullptr) {
    shims().cleaner = env->NewGlobalRef(made);
  }
  return shims().cleaner;
}

void run_when_collected(const Call& call, jobject object, jobject action) {
  JNIEnv* env = call.env();
  if (env->GetVersion() < JNI_VERSION_9) {
    jclass type = call.checked(env->FindClass("sun/misc/Cleaner"));
    jmethodID create = call.checked(env->GetStaticMethodID(
        type, "create", "(Ljava/lang/Object;Ljava/lang/Runnable;)Lsun/misc/Cleaner;"));
    call.checked(env->CallStaticObjectMethod(type, create, object, action));
    return;
  }
  jobject watcher = cleaner(call);
  jmethodID watch =
      call.method(watcher, "register",
                  "(Ljava/lang/Object;Ljava/lang/Runnable;)Ljava/lang/ref/Cleaner$Cleanable;");
  call.checked(env->CallObjectMethod(watcher, watch, object, action));
}

void JNICALL bind_another(JNIEnv* env, jclass meeting_point, jclass core) {
  native_method(env, nullptr, [&](Call& call) {
    close_for_the_departed(env, false);  // before their libraries can clash with the new shim's
    run_when_collected(call, core, call.checked(env->AllocObject(meeting_point)));
    add_shim(env, core, false);
  });
}

/// public class NAME implements Runnable {
///   public static native void bind(Class core);
///   public native void run();
/// }
std::string class_file(std::string_view name) {
  std::string bytes;
  const auto add = [&](std::initializer_list<std::size_t> numbers) {
    for (const std::size_t number : numbers) {
      bytes += static_cast<char>(number >> 8U);
      bytes += static_cast<char>(number);
    }
  };
  const std::array<std::string_view, 7> texts{
      name, "java/lang/Object", "java/lang/Runnable", "bind", "(Ljava/lang/Class;)V", "run", "()V"};
  add({0xCAFE, 0xBABE, 0, 52, texts.size() + 4});
  for (const std::string_view text : texts) {  // constants 1 to 7
    bytes += '\1';
    add({text.size()});
    bytes += text;
  }
  for (const std::size_t text : {1U, 2U, 3U}) {  // constants 8 to 10: the classes of those names
    bytes += '\7';
    add({text});
  }
  add({0x31, 8, 9, 1, 10, 0});                  // its flags, itself, its parent, interfaces, fields
  add({2, 0x109, 4, 5, 0, 0x101, 6, 7, 0, 0});  // methods, and attributes
  return bytes;
}

/// Takes the class that Bootstrap named in this thread's system property.
jclass take_core_class(const Call& call) {
  JNIEnv* env = call.env();
  const auto checked = [&](auto result) { return call.checked(result); };
  jclass threads = checked(env->FindClass("java/lang/Thread"));
  jobject thread = checked(env->CallStaticObjectMethod(
      threads, checked(env->GetStaticMethodID(threads, "currentThread", "()Ljava/lang/Thread;"))));
  const jlong id = checked(env->CallLongMethod(thread, call.method(thread, "getId", "()J")));
  jstring key = checked(env->NewStringUTF(("nativebundle.binding." + std::to_string(id)).c_str()));

  jclass system = checked(env->FindClass("java/lang/System"));
  jmethodID clear = checked(
      env->GetStaticMethodID(system, "clearProperty", "(Ljava/lang/String;)Ljava/lang/String;"));
  auto* name = static_cast<jstring>(checked(env->CallStaticObjectMethod(system, clear, key)));
  return name == nullptr ? nullptr : checked(env->FindClass(call.to_text(name).c_str()));
}

}  // namespace

void share_core(const Call& call, std::string class_name) {
  JNIEnv* env = call.env();
  std::replace(class_name.begin(), class_name.end(), '.', '/');
  const std::string bytes = class_file(class_name);
  const std::array methods = {native("bind", "(Ljava/lang/Class;)V", bind_another),
                              native("run", "()V", run_after_collection)};
  jclass type =
      env->DefineClass(class_name.c_str(), nullptr, reinterpret_cast<const jbyte*>(bytes.data()),
                       static_cast<jsize>(bytes.size()));
  if (type != nullptr) {
    env->RegisterNatives(type, methods.data(), static_cast<jint>(methods.size()));
  }
  env->ExceptionClear();
  os::at_exit([] {});  // keeps this code mapped
}

jweak shim_of(const Call& call) {
  const Local core(call.env(), call.env()->GetObjectClass(call.core()));
  const std::lock_guard lock(shims().mutex);
  const auto found = std::find_if(shims().all.begin(), shims().all.end(), [&](const Shim& shim) {
    return call.env()->IsSameObject(shim.core, core.get()) == JNI_TRUE;
  });
  return found == shims().all.end() ? nullptr : found->core;
}

jclass core_class_of(JNIEnv* env, jweak shim) {
  const std::lock_guard lock(shims().mutex);
  const bool known = std::any_of(shims().all.begin(), shims().all.end(),
                                 [&](const Shim& each) { return each.core == shim; });
  return known ? static_cast<jclass>(env->NewLocalRef(shim)) : nullptr;
}

}  // namespace nb::jni

#if defined(_WIN32) && defined(__i386__)
// The JVM knows these by their plain names or by Visual C++'s, and MinGW would give them neither.
extern "C" JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* reserved) __asm__("_JNI_OnLoad");
extern "C" JNIEXPORT void JNICALL JNI_OnUnload(JavaVM* vm, void* reserved) __asm__("_JNI_OnUnload");
#endif

extern "C" JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  JNIEnv* env = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_8) != JNI_OK) {
    return JNI_ERR;
  }
  const bool bound = nb::jni::native_method(env, nullptr, [&](nb::jni::Call& call) {
    jclass core = nb::jni::take_core_class(call);
    return core != nullptr && nb::jni::add_shim(env, core, true);
  });
  return bound ? JNI_VERSION_1_8 : JNI_ERR;
}

// The core itself stays mapped, for the other shims.
extern "C" JNIEXPORT void JNICALL JNI_OnUnload(JavaVM* vm, void* /*reserved*/) {
  JNIEnv* env = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_8) == JNI_OK) {
    nb::jni::native_method(env, nullptr,
                           [&](auto& /*call*/) { nb::jni::close_for_the_departed(env, true); });
  }
}
