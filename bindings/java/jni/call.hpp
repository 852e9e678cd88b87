// One call from Java into the core, and the ways back from it.
#pragma once

#include <jni.h>
#include <nativebundle/nativebundle.h>

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace nb::jni {

class Source;

/// A Java exception is pending. Unwinds to the native method, which leaves it for its caller.
struct PendingException {};

/// This JVM lacks a class or member that OpenJDK has. The message is its name.
struct UnknownJvm : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Owns a local reference. A bundle's callbacks all run inside one native method, so without this
/// their references would add up.
template <typename Ref>
class Local {
 public:
  Local(JNIEnv* env, Ref ref) : env_(env), ref_(ref) {}
  Local(const Local&) = delete;
  Local& operator=(const Local&) = delete;
  ~Local() { env_->DeleteLocalRef(ref_); }

  [[nodiscard]] Ref get() const { return ref_; }

 private:
  JNIEnv* env_;
  Ref ref_;
};

/// Lives as long as one native method of the class Core. It keeps no global reference, which would
/// keep a class loader alive, and finds members through objects, since packages get relocated.
class Call {
 public:
  Call(JNIEnv* env, jobject core) noexcept;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// This thread's innermost call, or null.
  static Call* current();

  [[nodiscard]] JNIEnv* env() const { return env_; }
  [[nodiscard]] jobject core() const { return core_; }
  /// What the core is reading from in this call, or null.
  std::shared_ptr<Source>& source() { return source_; }

  /// Throws PendingException if the last JNI call left one.
  void check() const;
  /// Passes on a JNI call's result, after check().
  template <typename Result>
  Result checked(Result result) const {  // NOLINT(modernize-use-nodiscard)
    check();
    return result;
  }
  [[nodiscard]] jmethodID method(jobject object, const char* name, const char* signature) const;

  [[nodiscard]] jbyteArray to_java(std::string_view text) const;
  [[nodiscard]] std::optional<std::string> to_text(jbyteArray bytes) const;
  /// In JNI's own encoding, which is UTF-8 for all but NUL and characters past U+FFFF.
  [[nodiscard]] std::string to_text(jstring text) const;
  [[nodiscard]] std::vector<std::optional<std::string>> to_texts(jobjectArray arrays) const;

  /// Runs a callback's work, which must not throw into the core. Returns whether it succeeded.
  template <typename Work>
  bool attempt(Work work) noexcept {
    try {
      work();
      check();
      return true;
    } catch (...) {
      take_failure();
      return false;
    }
  }

  /// Why the last attempt failed.
  [[nodiscard]] const char* failure() const;

  void throw_new(const char* type, const char* message) const noexcept;

  /// Frees `error` and throws it in Java, with what a callback threw as its cause. Ignores null.
  void raise(nb_error* error) const;

  /// Logs a warning, if this call has a Core and its log level allows.
  void warn(std::string_view message) const noexcept;

  /// An nb_log_sink. A bundle outlives calls, so a message goes to this thread's current one.
  static void log(void* user, nb_log_level level, const char* message) noexcept;

 private:
  void take_failure() noexcept;

  JNIEnv* env_;
  jobject core_;
  /// A library's JNI_OnLoad can load another bundle.
  Call* outer_;
  jthrowable cause_ = nullptr;
  std::string failure_;
  std::shared_ptr<Source> source_;
};

/// Runs a native method's body. No C++ exception may reach the JVM. `core` may be null.
template <typename Body>
auto native_method(JNIEnv* env, jobject core, Body body) noexcept {
  Call call(env, core);
  try {
    return body(call);
  } catch (const PendingException&) {
    // The JVM throws it when we return.
  } catch (const UnknownJvm& unknown) {
    call.throw_new("java/lang/UnsupportedOperationException", unknown.what());
  } catch (const std::exception& error) {
    call.throw_new("java/lang/OutOfMemoryError", error.what());
  }
  return std::invoke_result_t<Body, Call&>();
}

template <typename Function>
JNINativeMethod native(const char* name, const char* signature, Function* function) {
  // The JVM only reads these; the header predates const.
  return {const_cast<char*>(name), const_cast<char*>(signature), reinterpret_cast<void*>(function)};
}

}  // namespace nb::jni
