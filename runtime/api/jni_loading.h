/* The calls that only the Java shim uses. They follow the conventions of nativebundle.h. */
#ifndef NATIVEBUNDLE_API_JNI_LOADING_H
#define NATIVEBUNDLE_API_JNI_LOADING_H

#include <nativebundle/nativebundle.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Has the JVM load `path`: the file `library`, or a short-lived stub that stands for it. If
 * `library` is empty, it is a stub that must be loaded now, to save the JVM's stack guards. Returns
 * NULL, or the JVM's complaint, which is copied at once.
 */
/* NOLINTNEXTLINE(modernize-*): C */
typedef const char* (*nb_jni_loader)(void* user, const char* library, const char* path);

/**
 * Loads the library `name`, or the entries for NULL, and then has `loader` give the JNI libraries
 * to the JVM, on the caller's thread. `loader` may call back into this bundle. Its complaint comes
 * back as NB_LOAD_FAILED; the libraries stay loaded, and a later call offers that one again.
 */
nb_error* nb_bundle_load_for_jvm(nb_bundle* bundle, const char* name, nb_jni_loader loader,
                                 void* user);

/** After such a load, has `loader` give those of the requested libraries that are not for JNI. */
nb_error* nb_bundle_show_for_jvm(nb_bundle* bundle, const char* name, nb_jni_loader loader,
                                 void* user);

/** Has `bundle` use what the same class loader already has from `earlier`, its copy in the cache.
 */
nb_error* nb_bundle_carry_on_for_jvm(nb_bundle* bundle, const nb_bundle* earlier);

/** nb_bundle_find, but it restores nothing, and so calls no callback. */
nb_error* nb_bundle_look_up_for_jvm(const nb_bundle* bundle, const char* name,
                                    const nb_file** file);

/** The name of the file that is at `path` now, or NULL. */
const char* nb_bundle_name_at_for_jvm(const nb_bundle* bundle, const char* path);

#ifdef __cplusplus
}
#endif

#endif
