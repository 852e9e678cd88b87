#include "source.hpp"

#include <algorithm>
#include <limits>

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
    : call_(call),
      source_(source),
      open_(call.method(source, "open", "([B)Z")),
      read_(call.method(source, "read", "(I)I")),
      buffer_(call.env(), buffer_of(call, source)) {}

nb_source Source::callbacks() {
  nb_source source{};
  source.size = sizeof source;
  source.user = this;
  source.description = "the class path";
  source.open = open;
  source.read = read;
  source.failure = failure;
  return source;
}

int Source::open(void* user, const char* entry) noexcept {
  auto& self = *static_cast<Source*>(user);
  JNIEnv* env = self.call_.env();
  int found = 0;
  const bool succeeded = self.call_.attempt([&] {
    const Local name(env, self.call_.to_java(entry));
    found = env->CallBooleanMethod(self.source_, self.open_, name.get());
  });
  return succeeded ? found : -1;
}

std::int64_t Source::read(void* user, void* buffer, std::size_t capacity) noexcept {
  auto& self = *static_cast<Source*>(user);
  JNIEnv* env = self.call_.env();
  jint count = 0;
  const bool succeeded = self.call_.attempt([&] {
    const auto wanted = std::min<std::size_t>(capacity, std::numeric_limits<jint>::max());
    count = env->CallIntMethod(self.source_, self.read_, static_cast<jint>(wanted));
    self.call_.check();
    env->GetByteArrayRegion(self.buffer_.get(), 0, count, static_cast<jbyte*>(buffer));
  });
  return succeeded ? count : -1;
}

const char* Source::failure(void* user) noexcept {
  return static_cast<Source*>(user)->call_.failure();
}

}  // namespace nb::jni
