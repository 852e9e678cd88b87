#include "source.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace nb::jni {
namespace {

jbyteArray buffer_of(const Call& call, jobject source) {
  JNIEnv* env = call.env();
  const Local type(env, env->GetObjectClass(source));
  jfieldID field = env->GetFieldID(type.get(), "buffer", "[B");
  call.check();
  return static_cast<jbyteArray>(env->GetObjectField(source, field));
}

}  // namespace

Source::Source(Call& call, jobject source)
    : source_(source),
      open_(call.method(source, "open", "([B)Z")),
      read_(call.method(source, "read", "(I)I")),
      close_(call.method(source, "close", "()V")),
      buffer_(call.env(), buffer_of(call, source)) {}

nb_source Source::serve(Call& call, jobject source) {
  call.source() = std::make_shared<Source>(call, source);
  nb_source callbacks{};
  callbacks.size = sizeof callbacks;
  callbacks.description = "the class path";
  callbacks.open = open;
  callbacks.read = read;
  callbacks.failure = failure;
  callbacks.finish = finish;
  return callbacks;
}

int Source::open(void* /*user*/, const char* entry) noexcept {
  Call& call = *Call::current();
  JNIEnv* env = call.env();
  int found = 0;
  const bool succeeded = call.attempt([&] {
    if (!call.source()) {
      jmethodID make = call.method(call.core(), "newSource", "()Ljava/lang/Object;");
      serve(call, call.checked(env->CallObjectMethod(call.core(), make)));
    }
    const Local name(env, call.to_java(entry));
    found = env->CallBooleanMethod(call.source()->source_, call.source()->open_, name.get());
  });
  return succeeded ? found : -1;
}

std::int64_t Source::read(void* /*user*/, void* buffer, std::size_t capacity) noexcept {
  Call& call = *Call::current();
  const Source& self = *call.source();
  JNIEnv* env = call.env();
  jint count = 0;
  const bool succeeded = call.attempt([&] {
    const auto wanted = std::min<std::size_t>(capacity, std::numeric_limits<jint>::max());
    count = env->CallIntMethod(self.source_, self.read_, static_cast<jint>(wanted));
    call.check();
    env->GetByteArrayRegion(self.buffer_.get(), 0, count, static_cast<jbyte*>(buffer));
  });
  return succeeded ? count : -1;
}

const char* Source::failure(void* /*user*/) noexcept { return Call::current()->failure(); }

void Source::finish(void* /*user*/) noexcept {
  Call& call = *Call::current();
  if (const std::shared_ptr<Source> self = std::exchange(call.source(), nullptr)) {
    call.attempt([&] { call.env()->CallVoidMethod(self->source_, self->close_); });
  }
}

}  // namespace nb::jni
