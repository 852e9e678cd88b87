// The native methods of the Java class Core, and how they are bound and unbound.
#include <jni.h>
#include <nativebundle/nativebundle.h>

#include <array>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "api/jni_loading.h"
#include "call.hpp"
#include "fields.hpp"
#include "source.hpp"

namespace nb::jni {
namespace {

/// The bundles that Java has open. When the shim's own class loader is collected, none of its code
/// can run any more, so closing them falls to JNI_OnUnload.
struct OpenBundles {
  std::mutex mutex;
  std::set<nb_bundle*> all;
};

OpenBundles& open_bundles() {
  static auto* const bundles = new OpenBundles;  // never destroyed: the JVM's threads outlive exit
  return *bundles;
}

void close_and_release(nb_bundle* bundle) {
  nb_bundle_close(bundle);
  nb_bundle_release(bundle);
}

nb_bundle* bundle_of(jlong handle) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Java can only hold a pointer as a number
  return reinterpret_cast<nb_bundle*>(static_cast<std::intptr_t>(handle));
}

const char* c_str(const std::optional<std::string>& text) { return text ? text->c_str() : nullptr; }

/// Runs a native method's body. No C++ exception may reach the JVM.
template <typename Body>
auto native_method(JNIEnv* env, jobject self, Body body) noexcept {
  Call call(env, self);
  try {
    return body(call);
  } catch (const PendingException&) {
    // The JVM throws it when we return.
  } catch (const std::exception& error) {
    if (jclass type = env->FindClass("java/lang/OutOfMemoryError"); type != nullptr) {
      env->ThrowNew(type, error.what());
    }
  }
  return std::invoke_result_t<Body, Call&>();
}

jlong JNICALL open_source(JNIEnv* env, jobject core, jobject java_source, jobjectArray settings,
                          jobjectArray system_search, jint log, jboolean log_sink,
                          jboolean refuse_system_copies) {
  return native_method(env, core, [&](Call& call) {
    const auto texts = call.to_texts(settings);
    const auto folders = call.to_texts(system_search);
    std::vector<const char*> search;
    for (const auto& folder : folders) {
      if (folder && !folder->empty()) {
        search.push_back(folder->c_str());
      }
    }
    search.push_back(nullptr);

    nb_options options{};
    options.size = sizeof options;
    auto text = texts.begin();
    for (const char** setting : {&options.name, &options.version, &options.tmpdir, &options.cache,
                                 &options.variant, &options.host_tmpdir}) {
      *setting = c_str(*text++);
    }
    options.system_search = search.data();
    options.log = static_cast<nb_log_level>(log);
    options.log_sink = log_sink == JNI_TRUE ? Call::log : nullptr;
    options.refuse_system_copies = refuse_system_copies;

    Source source(call, java_source);
    const nb_source callbacks = source.callbacks();
    nb_bundle* bundle = nullptr;
    call.raise(nb_open_source(&callbacks, &options, &bundle));
    const std::lock_guard lock(open_bundles().mutex);
    open_bundles().all.insert(bundle);
    return static_cast<jlong>(reinterpret_cast<std::intptr_t>(bundle));
  });
}

struct JniLoader {
  Call& call;
  jobject loader;
  jmethodID method;

  static const char* load(void* user, const char* path) noexcept {
    const auto& self = *static_cast<JniLoader*>(user);
    const bool succeeded = self.call.attempt([&] {
      const Local bytes(self.call.env(), self.call.to_java(path));
      self.call.env()->CallVoidMethod(self.loader, self.method, bytes.get());
    });
    return succeeded ? nullptr : self.call.failure();
  }
};

void JNICALL load(JNIEnv* env, jobject core, jlong handle, jbyteArray library, jobject loader) {
  native_method(env, core, [&](Call& call) {
    const auto name = call.to_text(library);
    JniLoader jni_loader{call, loader, call.method(loader, "load", "([B)V")};
    call.raise(
        nb_bundle_load_for_jvm(bundle_of(handle), c_str(name), JniLoader::load, &jni_loader));
  });
}

jbyteArray JNICALL find(JNIEnv* env, jobject core, jlong handle, jbyteArray name) {
  return native_method(env, core, [&](Call& call) {
    const nb_file* file = nullptr;
    call.raise(nb_bundle_find(bundle_of(handle), c_str(call.to_text(name)), &file));
    return call.to_java(file->path);
  });
}

jbyteArray JNICALL info(JNIEnv* env, jobject core, jlong handle) {
  return native_method(env, core,
                       [&](Call& call) { return call.to_java(info_fields(bundle_of(handle))); });
}

jbyteArray JNICALL report(JNIEnv* env, jobject core, jlong handle) {
  return native_method(env, core,
                       [&](Call& call) { return call.to_java(report_fields(bundle_of(handle))); });
}

void JNICALL close(JNIEnv* /*env*/, jclass /*core*/, jlong handle) {
  {
    const std::lock_guard lock(open_bundles().mutex);
    open_bundles().all.erase(bundle_of(handle));
  }
  close_and_release(bundle_of(handle));
}

jboolean JNICALL same_module(JNIEnv* env, jclass /*core*/, jclass first, jclass second) {
  const bool same = env->GetVersion() < JNI_VERSION_9 ||
                    env->IsSameObject(env->GetModule(first), env->GetModule(second)) == JNI_TRUE;
  return same ? JNI_TRUE : JNI_FALSE;
}

/// Takes the class that Bootstrap named in this thread's system property.
jclass take_core_class(const Call& call) {
  JNIEnv* env = call.env();
  const auto checked = [&](auto result) {
    call.check();
    return result;
  };
  jclass threads = checked(env->FindClass("java/lang/Thread"));
  jobject thread = checked(env->CallStaticObjectMethod(
      threads, checked(env->GetStaticMethodID(threads, "currentThread", "()Ljava/lang/Thread;"))));
  const jlong id = checked(env->CallLongMethod(thread, call.method(thread, "getId", "()J")));
  jstring key = checked(env->NewStringUTF(("nativebundle.binding." + std::to_string(id)).c_str()));

  jclass system = checked(env->FindClass("java/lang/System"));
  jmethodID clear = checked(
      env->GetStaticMethodID(system, "clearProperty", "(Ljava/lang/String;)Ljava/lang/String;"));
  auto* name = static_cast<jstring>(checked(env->CallStaticObjectMethod(system, clear, key)));
  if (name == nullptr) {
    return nullptr;
  }
  std::string text(static_cast<std::size_t>(env->GetStringUTFLength(name)), '\0');
  env->GetStringUTFRegion(name, 0, env->GetStringLength(name), text.data());
  call.check();
  return checked(env->FindClass(text.c_str()));
}

template <typename Function>
JNINativeMethod native(const char* name, const char* signature, Function* function) {
  // The JVM only reads these; the header predates const.
  return {const_cast<char*>(name), const_cast<char*>(signature), reinterpret_cast<void*>(function)};
}

bool bind(const Call& call) {
  const std::array methods = {
      native("openSource", "(Ljava/lang/Object;[[B[[BIZZ)J", open_source),
      native("load", "(J[BLjava/lang/Object;)V", load),
      native("find", "(J[B)[B", find),
      native("info", "(J)[B", info),
      native("report", "(J)[B", report),
      native("close", "(J)V", close),
      native("sameModule", "(Ljava/lang/Class;Ljava/lang/Class;)Z", same_module),
  };
  jclass core = take_core_class(call);
  return core != nullptr && call.env()->RegisterNatives(
                                core, methods.data(), static_cast<jint>(methods.size())) == JNI_OK;
}

}  // namespace
}  // namespace nb::jni

extern "C" JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  JNIEnv* env = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_8) != JNI_OK) {
    return JNI_ERR;
  }
  return nb::jni::native_method(env, nullptr, nb::jni::bind) ? JNI_VERSION_1_8 : JNI_ERR;
}

// The core itself stays mapped, and a later class loader may load this same file from a cache.
extern "C" JNIEXPORT void JNICALL JNI_OnUnload(JavaVM* /*vm*/, void* /*reserved*/) {
  std::set<nb_bundle*> orphans;
  {
    const std::lock_guard lock(nb::jni::open_bundles().mutex);
    orphans.swap(nb::jni::open_bundles().all);
  }
  for (nb_bundle* bundle : orphans) {
    nb::jni::close_and_release(bundle);
  }
}
