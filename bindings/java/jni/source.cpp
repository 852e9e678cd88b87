// Lets the core read a bundle from a Java class loader, through ResourceSource.java.
#include <algorithm>
#include <optional>
#include <utility>

#include "call.hpp"
#include "natives.hpp"
#include "os/file.hpp"

namespace nb::jni {

/// Reads the streams that a ResourceSource opens.
class Source {
 public:
  explicit Source(jobject source) : source_(env()->NewGlobalRef(source)) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() { env()->DeleteGlobalRef(source_); }

  bool open(const std::string& entry) {
    jobject stream = call(source_, "open", "(Ljava/lang/String;)Ljava/io/InputStream;", {entry}).l;
    file_.reset();
    if (jobject jar = call(source_, "jarOfStream", "()Ljava/lang/String;").l) {
      bypass_stream(stream, to_text(jar));
    }
    return stream != nullptr;
  }

  std::size_t read(std::span<std::byte> into) {
    if (file_) {
      const auto wanted =
          static_cast<std::size_t>(std::min<std::uint64_t>(into.size(), end_ - offset_));
      const std::size_t count = file_->read_at(offset_, into.first(wanted));
      offset_ += count;
      return count;
    }
    const auto wanted = static_cast<jint>(std::min(into.size(), buffer_size));
    const jint count = call(source_, "read", "(I)I", {wanted}).i;
    jfieldID field = env()->GetFieldID(env()->GetObjectClass(source_), "buffer", "[B");
    auto* buffer =
        static_cast<jbyteArray>(env()->GetObjectField(source_, required(field, "buffer")));
    env()->GetByteArrayRegion(buffer, 0, count, reinterpret_cast<jbyte*>(into.data()));
    return static_cast<std::size_t>(count);
  }

  void close() { call(source_, "closeStream", "()V"); }

 private:
  /// A buffer of this size stays in the CPU's cache between the stream's write and our copy.
  static constexpr std::size_t buffer_size = std::size_t{128} << 10U;

  /// From Java 9, the stream of an uncompressed JAR entry can give the offset of its bytes. Reading
  /// them straight from the file saves two copies.
  void bypass_stream(jobject stream, const std::string& jar) {
    if (has_method(env()->GetObjectClass(stream), "initDataOffset", "()J") &&
        os::kind_following_links(jar) == os::Kind::file) {
      offset_ = static_cast<std::uint64_t>(call(stream, "initDataOffset", "()J").j);
      end_ = offset_ + static_cast<std::uint64_t>(call(stream, "size", "()J").j);
      file_ = os::File::open(jar);
    }
  }

  jobject source_;
  std::optional<os::File> file_;
  std::uint64_t offset_ = 0;
  std::uint64_t end_ = 0;
};

nb_source serve(jobject source) {
  Call::current()->source = std::make_shared<Source>(source);
  nb_source callbacks{};
  callbacks.size = sizeof callbacks;
  callbacks.description = "the class path";
  callbacks.open = [](void* /*user*/, const char* entry) {
    Call& current = *Call::current();
    int found = -1;
    current.attempt([&] {
      if (!current.source) {
        serve(call(current.core, "newSource", "()Ljava/lang/Object;").l);
      }
      found = current.source->open(entry) ? 1 : 0;
    });
    return found;
  };
  callbacks.read = [](void* /*user*/, void* buffer, std::size_t capacity) -> std::int64_t {
    Call& current = *Call::current();
    const std::span into(static_cast<std::byte*>(buffer), capacity);
    std::size_t count = 0;
    const bool succeeded = current.attempt([&] { count = current.source->read(into); });
    return succeeded ? static_cast<std::int64_t>(count) : -1;
  };
  callbacks.failure = [](void* /*user*/) { return Call::current()->failure.c_str(); };
  callbacks.finish = [](void* /*user*/) {
    Call& current = *Call::current();
    if (const std::shared_ptr<Source> last = std::exchange(current.source, nullptr)) {
      current.attempt([&] { last->close(); });
    }
  };
  return callbacks;
}

}  // namespace nb::jni
