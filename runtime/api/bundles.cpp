// The C API's functions that open and close a bundle, and tell what was opened.
#include "api/boundary.hpp"
#include "base/text.hpp"

namespace nb {
namespace {

nb_role role_of(const File& file) {
  if (file.kind == FileKind::library) {
    return NB_ROLE_DEPENDENCY;
  }
  return file.kind == FileKind::plugin ? NB_ROLE_PLUGIN : NB_ROLE_DATA;
}

std::vector<nb_variable> to_c_variables(const Variables& variables) {
  std::vector<nb_variable> list;
  for (const auto& [name, value] : variables) {
    list.push_back({name.c_str(), value.c_str()});
  }
  return list;
}

/// Builds the C structs that the handle's getters return.
void fill_in(nb_bundle& handle) {
  const Bundle& bundle = *handle.bundle;
  const Variant& variant = bundle.variant();
  const FileStore& store = bundle.file_store();
  handle.paths.reserve(variant.files.size());  // Each nb_file points into these strings.
  for (const File& file : variant.files) {
    const std::string& path = handle.paths.emplace_back(store.path_of(file));
    handle.files.push_back({file.name.c_str(), path.c_str(), file.content.sha256.c_str(),
                            file.content.size, role_of(file), file.jni ? 1 : 0});
  }
  for (const std::size_t entry : variant.entries) {
    handle.files[entry].role = NB_ROLE_ENTRY;
  }
  for (const PassedOver& passed : bundle.passed_over()) {
    handle.passed_over.push_back({passed.variant.c_str(), passed.reason.c_str()});
  }
  handle.info = {bundle.location().bundle.c_str(),
                 bundle.manifest().version.c_str(),
                 bundle.location().platform.c_str(),
                 variant.name.c_str(),
                 store.path().c_str(),
                 handle.files.size(),
                 handle.passed_over.size(),
                 store.cached() ? 1 : 0,
                 store.overridden() ? 1 : 0,
                 store.in_memory() ? 1 : 0};
  handle.environment = to_c_variables(bundle.environment());
  handle.properties = to_c_variables(bundle.properties());
}

}  // namespace

nb_error* open_bundle(const SourceMaker& make_source, const nb_options* options,
                      nb_bundle** result) noexcept {
  return guarded([&] {
    clear_result(result, "bundle");
    Settings settings = read_options(options);
    auto handle = std::make_unique<nb_bundle>();
    const std::unique_ptr<Source> source = make_source();
    handle->bundle =
        reuse_or_unpack(std::make_unique<Bundle>(*source, std::move(settings)), *source);
    fill_in(*handle);
    *result = handle.release();
  });
}

}  // namespace nb

void nb_bundle_close(nb_bundle* bundle) {
  const nb::os::ForkGuard no_forks;
  bundle->bundle->close();
}

void nb_bundle_release(nb_bundle* bundle) { delete bundle; }

const nb_info* nb_bundle_info(const nb_bundle* bundle) { return &bundle->info; }

const nb_file* nb_bundle_file(const nb_bundle* bundle, size_t index) {
  return index < bundle->files.size() ? &bundle->files[index] : nullptr;
}

const nb_passed_over* nb_bundle_passed_over(const nb_bundle* bundle, size_t index) {
  return index < bundle->passed_over.size() ? &bundle->passed_over[index] : nullptr;
}

const nb_variable* nb_bundle_environment(const nb_bundle* bundle, size_t index) {
  return index < bundle->environment.size() ? &bundle->environment[index] : nullptr;
}

const nb_variable* nb_bundle_property(const nb_bundle* bundle, size_t index) {
  return index < bundle->properties.size() ? &bundle->properties[index] : nullptr;
}

int nb_bundle_is_loaded(const nb_bundle* bundle, size_t index) {
  const nb::os::ForkGuard no_forks;
  return index < bundle->files.size() && bundle->bundle->is_loaded(index) ? 1 : 0;
}

uint64_t nb_bundle_nanoseconds(const nb_bundle* bundle, nb_stage stage) {
  return static_cast<unsigned>(stage) <= NB_STAGE_LOAD ? bundle->bundle->nanoseconds(stage) : 0;
}

nb_error* nb_bundle_find(const nb_bundle* bundle, const char* name, const nb_file** file) {
  return nb::guarded([&] {
    nb::clear_result(file, "file");
    nb::require_argument(bundle, "bundle");
    nb::require_argument(name, "name");
    nb::Bundle& opened = *bundle->bundle;
    const std::size_t index = opened.find_file(name);
    opened.ensure_file(index);
    // A memory file's path contains its descriptor number. If the program closed the descriptor and
    // reused the number, the restored file is no longer at the path that our nb_file gives.
    const std::string path = opened.file_store().path_of(opened.variant().files[index]);
    if (path != bundle->paths[index]) {
      throw nb::Error(NB_IO, nb::in_quotes(name) + " is no longer at " + bundle->paths[index] +
                                 ", since that descriptor has been closed");
    }
    *file = &bundle->files[index];
  });
}
