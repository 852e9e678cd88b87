#include "loading.hpp"

#include <memory>
#include <string_view>

#include "api/jni_loading.h"
#include "exports.hpp"
#include "os/file.hpp"

namespace nb::jni {
namespace {

bool is_stub(const nb_bundle* bundle, std::string_view path) {
  for (std::size_t index = 0; index < nb_bundle_info(bundle)->file_count; ++index) {
    if (path == nb_bundle_file(bundle, index)->path) {
      return false;
    }
  }
  return true;
}

struct JniLoader {
  Call& call;
  nb_bundle* bundle;
  jobject loader;
  jmethodID method;
  bool declined = false;

  static const char* load(void* user, const char* path) noexcept {
    auto& self = *static_cast<JniLoader*>(user);
    JNIEnv* env = self.call.env();
    jboolean taken = JNI_FALSE;
    const bool succeeded = self.call.attempt([&] {
      const Local bytes(env, self.call.to_java(path));
      taken = env->CallBooleanMethod(self.loader, self.method, bytes.get(),
                                     static_cast<jboolean>(is_stub(self.bundle, path)));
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
  JniLoader jni_loader{call, bundle, loader, call.method(loader, "load", "([BZ)Z")};
  if (!jni_loader.run(name ? name->c_str() : nullptr) && !name) {
    // That load stopped short of the later entries.
    for (const nb_file* entry : entries_of(bundle)) {
      jni_loader.run(entry->name);
    }
  }
}

std::vector<const char*> plain_paths(const Call& call, nb_bundle* bundle,
                                     const std::optional<std::string>& name) {
  std::vector<const nb_file*> requested(1);
  if (name) {
    call.raise(nb_bundle_find(bundle, name->c_str(), requested.data()));
  } else {
    requested = entries_of(bundle);
  }
  std::vector<const char*> paths;
  for (const nb_file* file : requested) {
    if (file->jni != 0 || file->role == NB_ROLE_DATA) {
      continue;
    }
    nb_library* loaded = nullptr;
    call.raise(nb_bundle_load(bundle, file->name, &loaded));
    const std::unique_ptr<nb_library, decltype(&nb_library_release)> owned(loaded,
                                                                           nb_library_release);
    if (os::same_file(nb_library_path(loaded), file->path) && !reaches_on_load(file->path)) {
      paths.push_back(file->path);
    }
  }
  return paths;
}

}  // namespace nb::jni
