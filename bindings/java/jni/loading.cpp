#include "loading.hpp"

#include <vector>

#include "api/jni_loading.h"

namespace nb::jni {
namespace {

struct JniLoader {
  Call& call;
  nb_bundle* bundle;
  jobject loader;
  jmethodID method;
  bool declined = false;

  static const char* load(void* user, const char* library, const char* path) noexcept {
    auto& self = *static_cast<JniLoader*>(user);
    JNIEnv* env = self.call.env();
    jboolean taken = JNI_FALSE;
    const bool succeeded = self.call.attempt([&] {
      const Local library_bytes(env, self.call.to_java(library));
      const Local path_bytes(env, self.call.to_java(path));
      taken =
          env->CallBooleanMethod(self.loader, self.method, library_bytes.get(), path_bytes.get());
    });
    if (!succeeded) {
      return self.call.failure();
    }
    self.declined = taken == JNI_FALSE;
    return self.declined ? "declined" : nullptr;
  }

  /// Returns whether all that was offered was taken.
  bool run(const char* name) {
    declined = false;
    nb_error* error = nb_bundle_load_for_jvm(bundle, name, load, this);
    if (declined) {
      nb_error_free(error);
    } else {
      call.raise(error);
    }
    return !declined;
  }
};

std::vector<const nb_file*> entries_of(const nb_bundle* bundle) {
  std::vector<const nb_file*> entries;
  for (std::size_t index = 0; index < nb_bundle_info(bundle)->file_count; ++index) {
    const nb_file* file = nb_bundle_file(bundle, index);
    if (file->role == NB_ROLE_ENTRY) {
      entries.push_back(file);
    }
  }
  return entries;
}

}  // namespace

void load_for_jvm(Call& call, nb_bundle* bundle, const std::optional<std::string>& name,
                  jobject loader) {
  JniLoader jni_loader{call, bundle, loader, call.method(loader, "load", "([B[B)Z")};
  if (!jni_loader.run(name ? name->c_str() : nullptr) && !name) {
    // That load stopped short of the later entries.
    for (const nb_file* entry : entries_of(bundle)) {
      jni_loader.run(entry->name);
    }
  }
}

void show_to_jvm(Call& call, nb_bundle* bundle, const std::optional<std::string>& name,
                 jobject loader) {
  JniLoader jni_loader{call, bundle, loader, call.method(loader, "show", "([B[B)Z")};
  call.raise(
      nb_bundle_show_for_jvm(bundle, name ? name->c_str() : nullptr, JniLoader::load, &jni_loader));
}

}  // namespace nb::jni
