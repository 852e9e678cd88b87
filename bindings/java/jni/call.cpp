#include "call.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.hpp"

namespace nb::jni {
namespace {

/// The number of JNI local references to reserve. Only a loop needs more than this.
constexpr jint local_references = 200;

/// Calls a method of `object`, or a static method of `type` if `object` is null.
jvalue invoke(jclass type, jobject object, const char* name, const char* signature,
              std::initializer_list<Argument> arguments) {
  JNIEnv* jni = env();
  const bool is_static = object == nullptr;
  jmethodID method = required(is_static ? jni->GetStaticMethodID(type, name, signature)
                                        : jni->GetMethodID(type, name, signature),
                              name);
  const auto* values = reinterpret_cast<const jvalue*>(arguments.begin());
  jvalue result{};
  switch (std::strchr(signature, ')')[1]) {
    case 'V':
      is_static ? jni->CallStaticVoidMethodA(type, method, values)
                : jni->CallVoidMethodA(object, method, values);
      break;
    case 'I':
      result.i = is_static ? jni->CallStaticIntMethodA(type, method, values)
                           : jni->CallIntMethodA(object, method, values);
      break;
    case 'J':
      result.j = is_static ? jni->CallStaticLongMethodA(type, method, values)
                           : jni->CallLongMethodA(object, method, values);
      break;
    default:
      result.l = is_static ? jni->CallStaticObjectMethodA(type, method, values)
                           : jni->CallObjectMethodA(object, method, values);
  }
  check();
  return result;
}

bool is_found(const void* member) {
  env()->ExceptionClear();
  return member != nullptr;
}

}  // namespace

Call::Call(JNIEnv* jni, jobject java_core) noexcept
    : env(jni), core(java_core), outer_(std::exchange(current(), this)) {
  env->EnsureLocalCapacity(local_references);
}

Call::~Call() {
  source = nullptr;
  env->DeleteGlobalRef(cause_);
  current() = outer_;
}

Call*& Call::current() {
  thread_local Call* innermost = nullptr;
  return innermost;
}

bool Call::attempt(Work work) noexcept {
  env->PushLocalFrame(local_references);
  bool succeeded = false;
  try {
    try {
      work();
      check();
      succeeded = true;
    } catch (const PendingException&) {
      jthrowable thrown = env->ExceptionOccurred();
      env->ExceptionClear();
      env->DeleteGlobalRef(std::exchange(cause_, env->NewGlobalRef(thrown)));
      constexpr const char* signature = "(Ljava/lang/Throwable;)Ljava/lang/String;";
      failure = core == nullptr ? "" : to_text(call(core, "describe", signature, {thrown}).l);
    } catch (const Error& error) {
      failure = error.what();
    }
  } catch (...) {
    env->ExceptionClear();
    failure = "out of memory";
  }
  env->PopLocalFrame(nullptr);
  return succeeded;
}

void Call::rethrow_in_java() noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      if (core == nullptr) {
        env->ThrowNew(jdk_class("java.lang.UnsatisfiedLinkError"), error.what());
        return;
      }
      call(core, "fail", "(ILjava/lang/String;Ljava/lang/Throwable;)V",
           {static_cast<jint>(error.code()), error.what(), cause_});
    }
  } catch (const PendingException&) {
    // The JVM throws the pending exception when the native method returns.
  } catch (const std::exception& error) {
    if (jclass type = env->FindClass("java/lang/OutOfMemoryError")) {
      env->ThrowNew(type, error.what());
    }
  }
}

void check() {
  if (env()->ExceptionCheck() == JNI_TRUE) {
    throw PendingException{};
  }
}

void check(nb_error* error) {
  if (error != nullptr) {
    const std::unique_ptr<nb_error, decltype(&nb_error_free)> owned(error, nb_error_free);
    throw Error(nb_error_code(error), nb_error_message(error));
  }
}

std::string to_text(jobject string) {
  auto* typed = static_cast<jstring>(string);
  const jsize length = env()->GetStringLength(typed);
  std::string text(static_cast<std::size_t>(length), '\0');
  if (env()->GetStringUTFLength(typed) == length) {  // the lengths match only for ASCII with no NUL
    env()->GetStringUTFRegion(typed, 0, length, text.data());
    check();
    return text;
  }
  auto* bytes =
      static_cast<jbyteArray>(call(string, "getBytes", "(Ljava/lang/String;)[B", {"UTF-8"}).l);
  const jsize size = env()->GetArrayLength(bytes);
  text.resize(static_cast<std::size_t>(size));
  env()->GetByteArrayRegion(bytes, 0, size, reinterpret_cast<jbyte*>(text.data()));
  check();
  if (text.find('\0') != std::string::npos) {
    throw Error(NB_INVALID_ARGUMENT,
                in_quotes(text) + " has a NUL character, which no name can have");
  }
  return text;
}

jstring to_string(const char* utf8) {
  const std::string_view text = utf8;
  JNIEnv* jni = env();
  if (std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; })) {
    jstring ascii = jni->NewStringUTF(utf8);
    check();
    return ascii;
  }
  const auto size = static_cast<jsize>(text.size());
  jbyteArray bytes = jni->NewByteArray(size);
  check();
  jni->SetByteArrayRegion(bytes, 0, size, reinterpret_cast<const jbyte*>(text.data()));
  check();
  jobject string = jni->AllocObject(jdk_class("java.lang.String"));
  check();
  call(string, "<init>", "([BLjava/lang/String;)V", {bytes, "UTF-8"});
  return static_cast<jstring>(string);
}

jobjectArray to_strings(const std::vector<std::string>& texts) {
  const auto count = static_cast<jsize>(texts.size());
  jobjectArray strings =
      env()->NewObjectArray(count, env()->GetObjectClass(to_string("")), nullptr);
  check();
  for (jsize index = 0; index < count; ++index) {
    env()->PushLocalFrame(local_references);
    env()->SetObjectArrayElement(strings, index, to_string(texts[static_cast<std::size_t>(index)]));
    env()->PopLocalFrame(nullptr);
    check();
  }
  return strings;
}

jvalue call(jobject object, const char* name, const char* signature,
            std::initializer_list<Argument> arguments) {
  return invoke(env()->GetObjectClass(object), object, name, signature, arguments);
}

jvalue call_static(jclass type, const char* name, const char* signature,
                   std::initializer_list<Argument> arguments) {
  return invoke(type, nullptr, name, signature, arguments);
}

bool has_method(jclass type, const char* name, const char* signature) {
  return is_found(env()->GetMethodID(type, name, signature));
}

bool has_static_method(jclass type, const char* name, const char* signature) {
  return is_found(env()->GetStaticMethodID(type, name, signature));
}

jclass find_jdk_class(const char* name) {
  JNIEnv* jni = env();
  jstring text = to_string(name);
  jclass classes = jni->GetObjectClass(jni->GetObjectClass(text));
  jmethodID for_name = required(
      jni->GetStaticMethodID(classes, "forName",
                             "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;"),
      "forName");
  jobject type = jni->CallStaticObjectMethod(classes, for_name, text, JNI_FALSE, nullptr);
  return is_found(type) ? static_cast<jclass>(type) : nullptr;
}

jclass jdk_class(const char* name, const char* older_name) {
  jclass type = find_jdk_class(name);
  return required(type == nullptr && older_name != nullptr ? find_jdk_class(older_name) : type,
                  name);
}

}  // namespace nb::jni
