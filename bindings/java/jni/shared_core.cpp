#include "shared_core.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/class_file.hpp"
#include "natives.hpp"
#include "os/host.hpp"

namespace nb::jni {
namespace {

struct Task {
  void (*function)(void*);
  void* argument;
};

/// The class that share_core defines. It is set before any shim opens a bundle with this core.
jclass shared_class = nullptr;

/// Returns a Java 8 (version 52) class file. Constants 1 to 9 are the texts, and 10 to 12 are the
/// three classes. It is the compiled form of:
/// public final class NAME implements Runnable {
///   long task;
///   public static native void bind(Class core);
///   public native void run();
/// }
std::string shared_class_file(std::string_view name) {
  return class_file(52,
                    {name, "java/lang/Object", "java/lang/Runnable", "task", "J", "bind",
                     "(Ljava/lang/Class;)V", "run", "()V"},
                    {Constant::type, Constant::type, Constant::type},
                    {{0x31, 10, 11, 1, 12},  // flags, this class, superclass, one interface
                     {1, 0, 4, 5, 0},        // one field
                     {2, 0x109, 6, 7, 0, 0x101, 8, 9, 0, 0}});  // two methods
}

jfieldID task_field() { return env()->GetFieldID(shared_class, "task", "J"); }

/// Returns a Runnable, which must be run exactly once.
jobject runnable_for(Task task) {
  jobject runnable = env()->AllocObject(shared_class);
  check();
  env()->SetLongField(runnable, task_field(), to_number(new Task(task)));
  return runnable;
}

void JNICALL run_task(JNIEnv* jni, jobject runnable) {
  native_method(jni, nullptr, [&] {
    const std::unique_ptr<Task> task(to_pointer<Task*>(jni->GetLongField(runnable, task_field())));
    task->function(task->argument);
  });
}

void JNICALL bind_another(JNIEnv* jni, jclass /*shared*/, jclass core) {
  native_method(jni, nullptr, [&] { bind_natives(core); });
}

/// Binds the shim that is loading this core. Shading may have relocated its class Core, so
/// Bootstrap.java passes the name in a system property.
void bind_first() {
  jobject thread =
      call_static(jdk_class("java.lang.Thread"), "currentThread", "()Ljava/lang/Thread;").l;
  const std::string key = "nativebundle.binding." + std::to_string(call(thread, "getId", "()J").j);
  jobject name = call_static(jdk_class("java.lang.System"), "clearProperty",
                             "(Ljava/lang/String;)Ljava/lang/String;", {key})
                     .l;
  if (name == nullptr) {
    throw Error(NB_INVALID_ARGUMENT, "only nativebundle.jar can load this library");
  }
  jclass core = env()->FindClass(to_text(name).c_str());
  check();
  bind_natives(core);
}

}  // namespace

jboolean share_core(jstring dotted_name) {
  std::string class_name = to_text(dotted_name);
  std::replace(class_name.begin(), class_name.end(), '.', '/');
  const std::string bytes = shared_class_file(class_name);
  jclass type =
      env()->DefineClass(class_name.c_str(), nullptr, reinterpret_cast<const jbyte*>(bytes.data()),
                         static_cast<jsize>(bytes.size()));
  if (type == nullptr) {
    env()->ExceptionClear();
    return JNI_FALSE;
  }
  const std::array methods = {native("bind", "(Ljava/lang/Class;)V", bind_another),
                              native("run", "()V", run_task)};
  env()->RegisterNatives(type, methods.data(), static_cast<jint>(methods.size()));
  check();
  shared_class = static_cast<jclass>(env()->NewGlobalRef(type));
  os::at_exit([] {});  // registering a handler pins the core in memory
  return JNI_TRUE;
}

// This uses the JDK's cleaner thread. A thread of our own would inherit thread-locals and
// protection domains from the application that started it, and so keep that application's class
// loader alive.
void run_when_collected(jobject object, void (*function)(void*), void* argument) {
  jobject runnable = runnable_for({function, argument});
  if (jclass factory = find_jdk_class("jdk.internal.ref.CleanerFactory")) {
    call(call_static(factory, "cleaner", "()Ljava/lang/ref/Cleaner;").l, "register",
         "(Ljava/lang/Object;Ljava/lang/Runnable;)Ljava/lang/ref/Cleaner$Cleanable;",
         {object, runnable});
  } else {  // Java 8
    call_static(jdk_class("sun.misc.Cleaner"), "create",
                "(Ljava/lang/Object;Ljava/lang/Runnable;)Lsun/misc/Cleaner;", {object, runnable});
  }
}

void run_as_jdk(Work work) {
  const auto through_runnable = [](Work inner) {
    call(runnable_for({[](void* own) { (*static_cast<Work*>(own))(); }, &inner}), "run", "()V");
  };
  // HotSpot checks the caller of the running native method. With two nested calls of run(), both
  // that method and its caller belong to the boot loader's class.
  through_runnable([&] { through_runnable(work); });
}

}  // namespace nb::jni

#if defined(_WIN32) && defined(__i386__)
// The JVM looks for the plain name or Visual C++'s decorated name, and MinGW would export neither.
extern "C" JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* reserved) __asm__("_JNI_OnLoad");
#endif

extern "C" JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  JNIEnv* jni = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_8) != JNI_OK) {
    return JNI_ERR;
  }
  nb::jni::native_method(jni, nullptr, nb::jni::bind_first);
  return JNI_VERSION_1_8;
}
