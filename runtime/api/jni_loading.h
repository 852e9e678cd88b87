/* The one call that only the Java shim uses. It follows the conventions of nativebundle.h. */
#ifndef NATIVEBUNDLE_API_JNI_LOADING_H
#define NATIVEBUNDLE_API_JNI_LOADING_H

#include <nativebundle/nativebundle.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Has the JVM load `path`: a JNI library, or a short-lived stub that is none of the bundle's files.
 * Returns NULL, or the JVM's complaint, which is copied at once.
 */
typedef const char* (*nb_jni_loader)(void* user, const char* path); /* NOLINT(modernize-*): C */

/**
 * Loads the library `name`, or the entries for NULL, and then has `loader` give the JNI libraries
 * to the JVM, on the caller's thread. `loader` may call back into this bundle. Its complaint comes
 * back as NB_LOAD_FAILED; the libraries stay loaded, and a later call offers that one again.
 */
nb_error* nb_bundle_load_for_jvm(nb_bundle* bundle, const char* name, nb_jni_loader loader,
                                 void* user);

#ifdef __cplusplus
}
#endif

#endif
