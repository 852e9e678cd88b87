#include "api/shims.h"

#include "api/boundary.hpp"
#include "directory/cache.hpp"
#include "directory/cached_core.hpp"

void nb_cache_core_for_shim(const nb_options* options, const char* name, const void* bytes,
                            size_t size) {
  nb_error_free(nb::guarded([&] {
    const nb::Settings settings = nb::read_options(options);
    if (!settings.cache.empty() && settings.memory != NB_MEMORY_ALWAYS) {
      nb::publish_core(nb::prepare_cache_to_run(settings.cache), name,
                       {static_cast<const std::byte*>(bytes), size});
    }
  }));
}
