#include "api/jni_loading.h"

#include "api/boundary.hpp"

namespace {

std::vector<std::size_t> named_or_entries(const nb::Bundle& bundle, const char* name) {
  return name == nullptr ? bundle.variant().entries : std::vector{bundle.find_library(name)};
}

nb::JniLoader through(nb_jni_loader loader, void* user) {
  return [=](const std::string& library, const std::string& path) {
    const char* complaint = loader(user, library.c_str(), path.c_str());
    return complaint == nullptr ? std::nullopt : std::optional<std::string>(complaint);
  };
}

}  // namespace

nb_error* nb_bundle_load_for_jvm(nb_bundle* bundle, const char* name, nb_jni_loader loader,
                                 void* user) {
  return nb::guarded([&] {
    nb::require_argument(bundle, "bundle");
    bundle->bundle->load(named_or_entries(*bundle->bundle, name), through(loader, user));
  });
}

nb_error* nb_bundle_show_for_jvm(nb_bundle* bundle, const char* name, nb_jni_loader loader,
                                 void* user) {
  return nb::guarded([&] {
    nb::require_argument(bundle, "bundle");
    bundle->bundle->show_to_jvm(named_or_entries(*bundle->bundle, name), through(loader, user));
  });
}

nb_error* nb_bundle_carry_on_for_jvm(nb_bundle* bundle, const nb_bundle* earlier) {
  return nb::guarded([&] { bundle->bundle->carry_on_from(*earlier->bundle); });
}

nb_error* nb_bundle_look_up_for_jvm(const nb_bundle* bundle, const char* name,
                                    const nb_file** file) {
  return nb::guarded([&] { *file = &bundle->files[bundle->bundle->find_file(name)]; });
}

const char* nb_bundle_name_at_for_jvm(const nb_bundle* bundle, const char* path) {
  for (const nb::File& file : bundle->bundle->variant().files) {
    if (file.kind != nb::FileKind::data && bundle->bundle->placement().path_of(file) == path) {
      return file.name.c_str();
    }
  }
  return nullptr;
}
