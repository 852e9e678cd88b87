#include "call.hpp"

#include <memory>
#include <utility>

namespace nb::jni {
namespace {

Call*& current_call() {
  thread_local Call* call = nullptr;
  return call;
}

}  // namespace

Call::Call(JNIEnv* env, jobject core) noexcept
    : env_(env), core_(core), outer_(std::exchange(current_call(), this)) {}

Call::~Call() { current_call() = outer_; }

Call* Call::current() { return current_call(); }

void Call::check() const {
  if (env_->ExceptionCheck() == JNI_TRUE) {
    throw PendingException{};
  }
}

jmethodID Call::method(jobject object, const char* name, const char* signature) const {
  const Local type(env_, env_->GetObjectClass(object));
  jmethodID found = env_->GetMethodID(type.get(), name, signature);
  check();
  return found;
}

jbyteArray Call::to_java(std::string_view text) const {
  const auto size = static_cast<jsize>(text.size());
  jbyteArray bytes = env_->NewByteArray(size);
  check();
  env_->SetByteArrayRegion(bytes, 0, size, reinterpret_cast<const jbyte*>(text.data()));
  check();
  return bytes;
}

std::optional<std::string> Call::to_text(jbyteArray bytes) const {
  if (bytes == nullptr) {
    return std::nullopt;
  }
  const jsize size = env_->GetArrayLength(bytes);
  std::string text(static_cast<std::size_t>(size), '\0');
  env_->GetByteArrayRegion(bytes, 0, size, reinterpret_cast<jbyte*>(text.data()));
  check();
  return text;
}

std::string Call::to_text(jstring text) const {
  std::string bytes(static_cast<std::size_t>(env_->GetStringUTFLength(text)), '\0');
  env_->GetStringUTFRegion(text, 0, env_->GetStringLength(text), bytes.data());
  check();
  return bytes;
}

std::vector<std::optional<std::string>> Call::to_texts(jobjectArray arrays) const {
  std::vector<std::optional<std::string>> texts;
  const jsize count = env_->GetArrayLength(arrays);
  for (jsize index = 0; index < count; ++index) {
    const Local bytes(env_, static_cast<jbyteArray>(env_->GetObjectArrayElement(arrays, index)));
    check();
    texts.push_back(to_text(bytes.get()));
  }
  return texts;
}

void Call::take_failure() noexcept {
  failure_.clear();
  jthrowable thrown = env_->ExceptionOccurred();
  if (thrown == nullptr) {
    return;
  }
  env_->ExceptionClear();
  env_->DeleteLocalRef(std::exchange(cause_, thrown));
  try {
    jmethodID describe = method(core_, "describe", "(Ljava/lang/Throwable;)[B");
    const Local text(env_,
                     static_cast<jbyteArray>(env_->CallObjectMethod(core_, describe, thrown)));
    check();
    failure_ = to_text(text.get()).value_or("");
  } catch (...) {
    env_->ExceptionClear();
  }
}

const char* Call::failure() const { return failure_.empty() ? "out of memory" : failure_.c_str(); }

void Call::throw_new(const char* type, const char* message) const noexcept {
  if (jclass found = env_->FindClass(type); found != nullptr) {
    env_->ThrowNew(found, message);
  }
}

void Call::raise(nb_error* error) const {
  if (error == nullptr) {
    return;
  }
  const std::unique_ptr<nb_error, decltype(&nb_error_free)> owned(error, nb_error_free);
  const Local message(env_, to_java(nb_error_message(error)));
  env_->CallVoidMethod(core_, method(core_, "fail", "(I[BLjava/lang/Throwable;)V"),
                       static_cast<jint>(nb_error_code(error)), message.get(), cause_);
  check();
}

void Call::warn(std::string_view message) const noexcept {
  if (core_ == nullptr) {
    return;
  }
  try {
    const Local text(env_, to_java(message));
    env_->CallVoidMethod(core_, method(core_, "warn", "([B)V"), text.get());
    check();
  } catch (...) {
    env_->ExceptionClear();
  }
}

void Call::log(void* /*user*/, nb_log_level level, const char* message) noexcept {
  const Call* call = current_call();
  if (call == nullptr || call->core_ == nullptr) {
    return;  // the bundle is being closed, and its sink went with its class loader
  }
  try {
    const Local text(call->env_, call->to_java(message));
    call->env_->CallVoidMethod(call->core_, call->method(call->core_, "log", "(I[B)V"),
                               static_cast<jint>(level), text.get());
    call->check();
  } catch (...) {
    call->env_->ExceptionClear();  // a broken logger must not fail the load
  }
}

}  // namespace nb::jni
