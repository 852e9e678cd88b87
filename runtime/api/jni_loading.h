/* The one call that only the Java shim uses. It follows the conventions of nativebundle.h. */
#ifndef NATIVEBUNDLE_API_JNI_LOADING_H
#define NATIVEBUNDLE_API_JNI_LOADING_H

#include <nativebundle/nativebundle.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Has the JVM load `path`. Returns NULL, or the JVM's complaint, which is copied at once. */
typedef const char* (*nb_jni_loader)(void* user, const char* path); /* NOLINT(modernize-*): C */

/**
 * Loads the library `name`, or the entries for NULL. JNI libraries go to `loader` in their turn, on
 * the caller's thread, and the runtime holds no handle to them: they live as long as their class
 * loader. `loader` may call back into this bundle. Its complaint comes back as NB_LOAD_FAILED,
 * and a later call offers that library again.
 */
nb_error* nb_bundle_load_for_jvm(nb_bundle* bundle, const char* name, nb_jni_loader loader,
                                 void* user);

#ifdef __cplusplus
}
#endif

#endif
