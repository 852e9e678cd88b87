#include "source/archives.hpp"

#include "api/boundary.hpp"

nb_error* nb_open(const char* path, const nb_options* options, nb_bundle** bundle) {
  const auto make_source = [path] {
    nb::require_argument(path, "path");
    return nb::path_source(path);
  };
  return nb::open_bundle(make_source, options, bundle);
}

nb_error* nb_open_memory(const void* data, size_t size, const nb_options* options,
                         nb_bundle** bundle) {
  const auto make_source = [data, size] {
    nb::require_argument(data, "data");
    return nb::zip_memory_source({static_cast<const std::byte*>(data), size});
  };
  return nb::open_bundle(make_source, options, bundle);
}
