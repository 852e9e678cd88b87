/* What the shims call once they have loaded the core, so that they need none of its rules. */
#ifndef NATIVEBUNDLE_API_SHIMS_H
#define NATIVEBUNDLE_API_SHIMS_H

#include <nativebundle/nativebundle.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Puts the core into the cache that the options or the environment name, if there is one that is
 * safe. `name` is its folder, a slash and its file. A failure is left for an open to report.
 */
NB_API void nb_cache_core_for_shim(const nb_options* options, const char* name, const void* bytes,
                                   size_t size);

#ifdef __cplusplus
}
#endif

#endif
