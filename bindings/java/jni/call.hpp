// Helpers for JNI: the state of one call from Java into the core, calls back into Java, and string
// conversion. The free functions use this thread's innermost Call, and throw PendingException when
// JNI leaves a Java exception pending.
#pragma once

#include <jni.h>
#include <nativebundle/nativebundle.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "base/error.hpp"

namespace nb::jni {

class Source;

/// Thrown when a Java exception is pending. It unwinds to the native method, which then returns.
struct PendingException {};

/// Thrown when this JVM lacks a class or member that OpenJDK has.
struct MissingMember : Error {
  explicit MissingMember(const char* name)
      : Error(NB_INTERNAL, "this JVM lacks " + std::string(name)) {}
};

/// A non-owning reference to a lambda. Each use of std::function would add a kilobyte to the core.
class Work {
 public:
  template <typename Lambda>
  Work(const Lambda& lambda)
      : lambda_(&lambda), run_([](const void* own) { (*static_cast<const Lambda*>(own))(); }) {}

  void operator()() const { run_(lambda_); }

 private:
  const void* lambda_;
  void (*run_)(const void*);
};

/// The state of one native method while it runs. It keeps no JNI reference afterwards, since that
/// would keep a class loader alive.
class Call {
 public:
  /// `java_core` is the instance of the Java class Core that makes the call, or null.
  Call(JNIEnv* jni, jobject java_core) noexcept;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// This thread's innermost call, or null.
  static Call*& current();

  /// Runs `work` and frees the local references that it makes. If it throws, this sets `failure`
  /// and returns false. Use it where no exception may escape, as in a callback.
  bool attempt(Work work) noexcept;

  /// Turns the C++ exception that is being handled into a pending Java exception.
  void rethrow_in_java() noexcept;

  JNIEnv* const env;
  const jobject core;  // NOLINT(misc-misplaced-const)
  /// What the core is reading from in this call, or null.
  std::shared_ptr<Source> source;
  std::string failure;

 private:
  /// Calls nest, because a library's JNI_OnLoad can load another bundle.
  Call* outer_;
  /// What the last failed attempt threw in Java. It becomes the cause of this call's error.
  jobject cause_ = nullptr;
};

/// Runs a native method's body. No C++ exception may reach the JVM.
template <typename Body>
auto native_method(JNIEnv* env, jobject core, Body body) noexcept {
  Call call(env, core);
  try {
    return body();
  } catch (...) {
    call.rethrow_in_java();
  }
  return std::invoke_result_t<Body>();
}

/// Builds an entry for RegisterNatives.
template <typename Function>
JNINativeMethod native(const char* name, const char* signature, Function* function) {
  // JNINativeMethod's fields are not const, but the JVM only reads them.
  return {const_cast<char*>(name), const_cast<char*>(signature), reinterpret_cast<void*>(function)};
}

/// Converts a jlong back to the pointer that Java has kept in it.
template <typename Pointer>
Pointer to_pointer(jlong number) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<Pointer>(static_cast<std::uintptr_t>(number));
}

template <typename Pointer>
jlong to_number(Pointer pointer) {
  return static_cast<jlong>(reinterpret_cast<std::uintptr_t>(pointer));
}

inline JNIEnv* env() { return Call::current()->env; }

/// Throws PendingException if the last JNI call left one.
void check();

/// Frees `error` and throws it as an Error. Does nothing if it is null.
void check(nb_error* error);

/// These convert between Java strings and standard UTF-8, whereas JNI's own functions use "modified
/// UTF-8". to_text throws if the string has a NUL character.
std::string to_text(jobject string);
jstring to_string(const char* utf8);
inline jstring to_string(const std::string& text) { return to_string(text.c_str()); }
jobjectArray to_strings(const std::vector<std::string>& texts);

/// An argument for a Java method. It has jvalue's layout, so JNI can take an array of them.
struct Argument {
  Argument(jobject object) { value.l = object; }
  Argument(const char* text) { value.l = to_string(text); }
  Argument(const std::string& text) : Argument(text.c_str()) {}
  Argument(jint number) { value.i = number; }
  Argument(jlong number) { value.j = number; }
  Argument(jboolean flag) { value.z = flag; }

  jvalue value{};
};

/// These call a method, even a private one, and throw MissingMember if it is not there.
jvalue call(jobject object, const char* name, const char* signature,
            std::initializer_list<Argument> arguments = {});
jvalue call_static(jclass type, const char* name, const char* signature,
                   std::initializer_list<Argument> arguments = {});

bool has_method(jclass type, const char* name, const char* signature);
bool has_static_method(jclass type, const char* name, const char* signature);

/// Finds a class by its dotted name, or returns null. It asks the boot loader, because the caller's
/// class loader may hide the class.
jclass find_jdk_class(const char* name);
/// Returns the first of two JDK classes that exists, or throws MissingMember.
jclass jdk_class(const char* name, const char* older_name = nullptr);

/// Returns the result of a JNI lookup of `name`, or throws MissingMember if that is null.
template <typename Found>
Found required(Found found, const char* name) {
  if (found == nullptr) {
    env()->ExceptionClear();
    throw MissingMember(name);
  }
  return found;
}

/// Locks a Java object's monitor. Unlike a mutex, it is shared by all copies of the core.
class Monitor {
 public:
  explicit Monitor(jobject object) : object_(object) { env()->MonitorEnter(object_); }
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor() { env()->MonitorExit(object_); }

 private:
  jobject object_;
};

}  // namespace nb::jni
