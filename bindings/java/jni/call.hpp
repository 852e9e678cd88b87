// One call from Java into the core, and the ways back from it.
#pragma once

#include <jni.h>
#include <nativebundle/nativebundle.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nb::jni {

/// A Java exception is pending. Unwinds to the native method, which leaves it for its caller.
struct PendingException {};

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

  [[nodiscard]] JNIEnv* env() const { return env_; }

  /// Throws PendingException if the last JNI call left one.
  void check() const;
  [[nodiscard]] jmethodID method(jobject object, const char* name, const char* signature) const;

  [[nodiscard]] jbyteArray to_java(std::string_view text) const;
  [[nodiscard]] std::optional<std::string> to_text(jbyteArray bytes) const;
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

  /// Frees `error` and throws it in Java, with what a callback threw as its cause. Ignores null.
  void raise(nb_error* error) const;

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
};

}  // namespace nb::jni
