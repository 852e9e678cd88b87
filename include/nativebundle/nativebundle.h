/*
 * NativeBundle's C API: open a bundle, load its libraries, and look up their symbols.
 *
 * A bundle holds native libraries and data files, packed by nbpack. It has one or more variants for
 * each platform, such as "cuda" and "cpu". Opening it chooses the best variant that this machine
 * can run, and unpacks that variant into a directory. A typical program calls nb_open,
 * nb_bundle_load and nb_library_symbol, and then releases the two handles.
 *
 * These conventions hold for every function:
 *  - Text is NUL-terminated UTF-8.
 *  - Arguments are copied, so they need not outlive the call. The exceptions are the callbacks in
 *    nb_options, the callbacks of an nb_source that sets `finish`, their user data, and a ZIP in
 *    static memory (see nb_open_memory).
 *  - A function that can fail returns NULL on success, or an error that the caller frees with
 *    nb_error_free. A failed call sets its output arguments to NULL, and can be tried again.
 *  - A struct that the caller fills starts with `size`. Zero the struct and set `size` to its
 *    sizeof; zero is every field's default. Later releases only add fields at the end.
 *  - A struct or string that a function returns is valid as long as the handle that it came from.
 *  - Calls are thread-safe, but a handle must not be used during or after its own release.
 */
#ifndef NATIVEBUNDLE_NATIVEBUNDLE_H
#define NATIVEBUNDLE_NATIVEBUNDLE_H

/* NOLINTBEGIN(modernize-*): this header is C */
#include <stddef.h>
#include <stdint.h>

#ifndef NB_API
#define NB_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nb_bundle nb_bundle;
typedef struct nb_description nb_description;
typedef struct nb_library nb_library;
typedef struct nb_error nb_error;

/* ---- Errors ---- */

/** Why a call failed. The numbers and names never change. */
typedef enum nb_code {
  NB_INVALID_ARGUMENT = 1, /**< An argument, option or setting is invalid. */
  NB_NO_BUNDLE = 2,        /**< The source does not exist, or holds no such bundle. */
  NB_IO = 3,               /**< The source could not be read. */
  NB_DAMAGED = 4,          /**< The bundle is malformed, fails a hash or exceeds a limit. */
  NB_NEWER_FORMAT = 5,     /**< The bundle needs a later release of the runtime. */
  NB_WRONG_VERSION = 6,    /**< The bundle is not the version that was asked for. */
  NB_NO_PLATFORM = 7,      /**< The bundle has nothing for this process's platform. */
  NB_NO_VARIANT = 8,       /**< This machine cannot run any of the variants. */
  NB_NO_ROOT = 9,          /**< There is no folder to unpack into. */
  NB_UNSAFE_CACHE = 10,    /**< Other users can change the cache, so opening skips it. */
  NB_UNTRUSTED = 11,       /**< No trusted key signed this bundle. */
  NB_NO_LIBRARY = 12,      /**< The bundle has no library or file of that name. */
  NB_AMBIGUOUS = 13,       /**< The name matches several libraries or bundles. */
  NB_CLASH = 14,           /**< A different library of the same name is already loaded. */
  NB_LOAD_FAILED = 15,     /**< The OS loader refused a library. */
  NB_NO_SYMBOL = 16,       /**< The library has no such symbol. */
  NB_CLOSED = 17,          /**< The bundle was closed, or the library unloaded. */
  NB_INTERNAL = 18         /**< Memory or another resource ran out, or an internal step failed. */
} nb_code;

NB_API nb_code nb_error_code(const nb_error* error);
/** Says what failed, why, and what to do about it. The message can have several lines. */
NB_API const char* nb_error_message(const nb_error* error);
/** Frees an error. Does nothing for NULL. */
NB_API void nb_error_free(nb_error* error);
/** The code's name in lower case, without the prefix: "no_root". */
NB_API const char* nb_code_name(nb_code code);

/* ---- Opening ---- */

/** The lowest severity of the messages that are logged. */
typedef enum nb_log_level {
  NB_LOG_DEFAULT = 0, /**< NATIVEBUNDLE_LOG, or else NB_LOG_WARN. */
  NB_LOG_DEBUG = 1,
  NB_LOG_INFO = 2,
  NB_LOG_WARN = 3,
  NB_LOG_ERROR = 4,
  NB_LOG_OFF = 5
} nb_log_level;

/**
 * Whether the bundle's libraries are loaded from memory instead of files. Only Linux can do that.
 * The runtime may also keep a small library that it generates in memory, if it has nowhere to write
 * one. Only an explicit "never" forbids that use of memfd_create; the default does not.
 */
typedef enum nb_memory {
  NB_MEMORY_DEFAULT = 0,  /**< NATIVEBUNDLE_MEMORY, or else from files only. */
  NB_MEMORY_NEVER = 1,    /**< Opening fails if no folder allows execution. */
  NB_MEMORY_FALLBACK = 2, /**< Only if neither the cache nor a temp folder can be used. */
  NB_MEMORY_ALWAYS = 3    /**< No library is written to disk, and the cache is not used. */
} nb_memory;

/** How a file that is already in the cache is checked. */
typedef enum nb_cache_check {
  NB_CACHE_CHECK_DEFAULT = 0, /**< NATIVEBUNDLE_CACHE_CHECK, or else NB_CACHE_CHECK_HASH. */
  NB_CACHE_CHECK_HASH = 1,    /**< Hash it in each run that uses it. Forced by `trusted_keys`. */
  NB_CACHE_CHECK_STAMP = 2    /**< Hash it only if its inode, size or change time differs. */
} nb_cache_check;

/** Receives one log message. It is called only during a call of this API, on the same thread. */
typedef void (*nb_log_sink)(void* user, nb_log_level level, const char* message);

/**
 * How to open a bundle. If `tmpdir`, `cache`, `variant` or `override` is NULL, the environment
 * variable NATIVEBUNDLE_TMPDIR (and so on) is used. An empty string turns the setting off, even if
 * the variable is set.
 */
typedef struct nb_options {
  size_t size;
  /** The bundle's name. Needed if the source holds several bundles, or cannot list its entries. */
  const char* name;
  /** If set, any other version of the bundle fails with NB_WRONG_VERSION. */
  const char* version;
  /** Unpack under this folder, instead of trying the usual temp folders in turn. */
  const char* tmpdir;
  /** Keep the unpacked files in this folder between runs. "user" means the user's cache folder. */
  const char* cache;
  /** Use this variant: "cpu", or "speech=cpu" for one bundle. Commas separate several choices. */
  const char* variant;
  /** Replaces the OS's temp folder as the first folder to try, if `tmpdir` is not set. */
  const char* host_tmpdir;
  /** More folders in which to look for system libraries. The list ends with NULL. */
  const char* const* system_search;
  /**
   * Ed25519 public keys as PEM text, in a list that ends with NULL. One of them must have signed
   * the bundle, and an empty list is an error. Implies `refuse_system_copies`.
   */
  const char* const* trusted_keys;
  /** Receives the log instead of stderr. Must work until the bundle's last handle is released. */
  nb_log_sink log_sink;
  void* log_user;
  nb_log_level log;
  /** If nonzero, a load fails if the program or LD_PRELOAD overrides a bundled library's symbol. */
  int refuse_system_copies;
  /**
   * For development: use the files in a folder instead of a bundle's own, without checking them.
   * The form is "speech=/src/build", and commas separate several. If `trusted_keys` is set too,
   * opening such a bundle fails.
   */
  const char* override;
  /**
   * These two are for a program that keeps its own copy of the environment, as .NET and the JVM do.
   * Either may be NULL. They are called only for a bundle that declares variables, only during a
   * call of this API and on its thread, and must not call this API themselves.
   *
   * `host_getenv` returns a variable's value in that copy, or NULL. The text is copied at once. A
   * value that the user has set there takes precedence over the bundle's. `host_setenv` is called
   * for each change that the runtime makes, with a NULL value if the variable is unset.
   */
  const char* (*host_getenv)(void* user, const char* name);
  void (*host_setenv)(void* user, const char* name, const char* value);
  void* host_user;
  nb_memory memory;
  nb_cache_check cache_check;
  /**
   * Settings as text, such as "memory=always", in a list that ends with NULL. Each one replaces the
   * environment variable of its name, here NATIVEBUNDLE_MEMORY, and an empty value counts as unset.
   * A name may start with "nativebundle.", as Java's system properties do. The fields above take
   * precedence over this list. An unknown name is an error.
   */
  const char* const* settings;
} nb_options;

/**
 * Callbacks through which the runtime reads a bundle from anywhere. A bundle consists of named
 * entries, like those of a ZIP file. One entry is read at a time, so each `open` ends the entry
 * before it. Unless `finish` is set, the callbacks run only during the call that receives them, and
 * on its thread.
 */
typedef struct nb_source {
  size_t size;
  void* user;
  /** Names the source in messages, as in "the class path". */
  const char* description;
  /** The names of all entries, ending with NULL; or NULL if the source cannot list them. */
  const char* const* entries;
  /** Opens an entry. Returns 1, or 0 if there is no such entry, or -1 on failure. */
  int (*open)(void* user, const char* entry);
  /** Reads from the open entry. Returns the number of bytes, 0 at the end, or -1 on failure. */
  int64_t (*read)(void* user, void* buffer, size_t capacity);
  /** Optional. Says why the last callback returned -1; the text is copied at once. */
  const char* (*failure)(void* user);
  /**
   * Optional. Called when an API call has finished reading. By setting it, the caller promises that
   * the callbacks keep working until the bundle's last handle is released. A later load or find may
   * then call them, on its own thread, to unpack on-demand files and restore vanished ones.
   */
  void (*finish)(void* user);
} nb_source;

/*
 * Each of the three functions below chooses a variant, unpacks it and checks every hash. None of
 * them loads a bundled library. `options` may be NULL.
 *
 * The runtime can read three kinds of source again later: a path, memory that is part of the
 * program or of a loaded library, and an nb_source that sets `finish`. From these, a later load or
 * find unpacks the files that were packed with --on-demand, and restores files that have vanished.
 * From any other source, all files are unpacked at once, and the source is not used after the call.
 *
 * If the variant declares environment variables, opening and loading set them, and they are unset
 * when the bundle releases its directory. Other threads may safely read the environment meanwhile.
 */

/** Opens a ZIP file (.nbundle, .jar), or a folder that holds META-INF. */
NB_API nb_error* nb_open(const char* path, const nb_options* options, nb_bundle** bundle);
/**
 * Opens a ZIP in memory. Heap and stack memory is not used after the call. Static memory, even a
 * writable array, may be read again, so it must not change while the bundle is open.
 */
NB_API nb_error* nb_open_memory(const void* data, size_t size, const nb_options* options,
                                nb_bundle** bundle);
/** Opens a bundle that is read through the caller's callbacks. */
NB_API nb_error* nb_open_source(const nb_source* source, const nb_options* options,
                                nb_bundle** bundle);

/**
 * Unloads the bundle's libraries and removes its private directory. If any nb_library handles are
 * in use, this happens when the last one is released or unloaded. None of the bundle's code may be
 * running then, or be called afterwards. Later loads and finds fail with NB_CLOSED. The handle must
 * still be released.
 */
NB_API void nb_bundle_close(nb_bundle* bundle);

/**
 * Frees the handle, and unloads nothing. Does nothing for NULL.
 *
 * If no library is loaded, the private directory is removed with the last handle. Otherwise the
 * libraries and the directory stay until the process exits. The next open of the same bundle with
 * the same settings reuses them, and closing that later handle does not unload them.
 */
NB_API void nb_bundle_release(nb_bundle* bundle);

/* ---- Describing without opening ---- */

/*
 * These functions take the same sources as the nb_open functions. They read this platform's
 * manifest and check it as opening does, but they choose no variant, write no file, load no library
 * and set no variable. `options` may be NULL.
 */
NB_API nb_error* nb_describe(const char* path, const nb_options* options,
                             nb_description** description);
NB_API nb_error* nb_describe_memory(const void* data, size_t size, const nb_options* options,
                                    nb_description** description);
NB_API nb_error* nb_describe_source(const nb_source* source, const nb_options* options,
                                    nb_description** description);

typedef struct nb_summary {
  const char* name;
  const char* version; /**< Empty if the bundle has none. */
  const char* platform;
  size_t library_count; /**< How many names nb_description_library lists. */
  int sets_environment; /**< Nonzero if a variant declares environment variables. */
} nb_summary;

NB_API const nb_summary* nb_description_summary(const nb_description* description);
/** Lists the libraries and plug-ins of all variants, each name once. NULL after the last one. */
NB_API const char* nb_description_library(const nb_description* description, size_t index);
/** Like nb_description_library, but without the libraries that another bundled file imports. */
NB_API const char* nb_description_top_library(const nb_description* description, size_t index);
/** Nonzero if `name` matches at least one library of any variant, by nb_bundle_load's rules. */
NB_API int nb_description_has_library(const nb_description* description, const char* name);
/** Frees the handle. Does nothing for NULL. */
NB_API void nb_description_release(nb_description* description);

/* ---- What was opened ---- */

typedef struct nb_info {
  const char* name;
  const char* version; /**< Empty if the bundle has none. */
  const char* platform;
  const char* variant;
  const char* directory; /**< The absolute path of the folder that holds the files. */
  size_t file_count;
  size_t passed_over_count;
  int cached;     /**< Nonzero if `directory` is in the cache. */
  int overridden; /**< Nonzero if `directory` is the folder that `override` names. */
  int in_memory;  /**< Nonzero if the libraries are in memory. Their paths then link there. */
} nb_info;

typedef enum nb_role {
  NB_ROLE_ENTRY = 0,      /**< A main library, which nb_bundle_load_entries loads. */
  NB_ROLE_DEPENDENCY = 1, /**< A library that is bundled because another one imports it. */
  NB_ROLE_PLUGIN = 2,     /**< A library that is loaded only when it is asked for by name. */
  NB_ROLE_DATA = 3        /**< A file that is unpacked but never loaded. */
} nb_role;

typedef struct nb_file {
  const char* name;   /**< Relative to the directory, with forward slashes. */
  const char* path;   /**< Absolute. An on-demand file exists only after a find or a load. */
  const char* sha256; /**< In hexadecimal. Empty for an override, or if the host's copy is used. */
  uint64_t size;
  nb_role role;
  int jni; /**< Nonzero for a JNI library. */
} nb_file;

/** A variant that the bundle prefers to the chosen one, and why this machine cannot use it. */
typedef struct nb_passed_over {
  const char* variant;
  const char* reason;
} nb_passed_over;

/** A value from nbpack's --env or --property, with ${BUNDLE} replaced by the bundle's directory. */
typedef struct nb_variable {
  const char* name;
  const char* value;
} nb_variable;

/** The stages that nb_bundle_nanoseconds times. */
typedef enum nb_stage {
  NB_STAGE_MANIFEST = 0, /**< Finding, checking and parsing the manifest. */
  NB_STAGE_CHOOSE = 1,   /**< Choosing the variant. */
  NB_STAGE_UNPACK = 2,   /**< Unpacking and hashing, or hashing the cache. */
  NB_STAGE_LOAD = 3      /**< All loads so far. */
} nb_stage;

NB_API const nb_info* nb_bundle_info(const nb_bundle* bundle);
/** Lists the variant's files in load order. NULL after the last one. */
NB_API const nb_file* nb_bundle_file(const nb_bundle* bundle, size_t index);
/** Lists the variants that were passed over, in order of preference. NULL after the last one. */
NB_API const nb_passed_over* nb_bundle_passed_over(const nb_bundle* bundle, size_t index);
/**
 * Lists the environment variables that the bundle declares, including those that keep a value set
 * by the user. NULL after the last one.
 */
NB_API const nb_variable* nb_bundle_environment(const nb_bundle* bundle, size_t index);
/** Lists the declared Java system properties, for the caller to set. NULL after the last one. */
NB_API const nb_variable* nb_bundle_property(const nb_bundle* bundle, size_t index);
/** Nonzero while the file at `index` is loaded through this bundle. */
NB_API int nb_bundle_is_loaded(const nb_bundle* bundle, size_t index);
/** The wall-clock time that a stage took. */
NB_API uint64_t nb_bundle_nanoseconds(const nb_bundle* bundle, nb_stage stage);
/**
 * Finds a data file by its name, or a library by the rules of nb_bundle_load, and loads nothing. If
 * the file was packed with --on-demand or has vanished, it is unpacked first.
 */
NB_API nb_error* nb_bundle_find(const nb_bundle* bundle, const char* name, const nb_file** file);

/* ---- Loading ---- */

/** Loads every library whose role is NB_ROLE_ENTRY, with its dependencies. */
NB_API nb_error* nb_bundle_load_entries(nb_bundle* bundle);

/**
 * Loads one library with its dependencies. `name` is matched first as an exact file name, then
 * ignoring "lib", ".dll", ".so[.N]" and ".dylib", and then as an alias. Loading a library a second
 * time gives another handle to the same loaded copy.
 */
NB_API nb_error* nb_bundle_load(nb_bundle* bundle, const char* name, nb_library** library);

/** Looks up a function or variable by its C name. Fails with NB_NO_SYMBOL if there is none. */
NB_API nb_error* nb_library_symbol(const nb_library* library, const char* name, void** address);
/**
 * The path of the loaded file. If the process already had a copy of the library and the bundle
 * shares it, this is that copy's path, outside the bundle's directory.
 */
NB_API const char* nb_library_path(const nb_library* library);
/** The handle from dlopen or LoadLibrary, or NULL after nb_library_unload. Do not close it. */
NB_API void* nb_library_native_handle(const nb_library* library);

/**
 * Undoes the load that returned this handle. The library and its dependencies are unloaded when no
 * other load needs them. The handle must still be released.
 */
NB_API void nb_library_unload(nb_library* library);

/** Frees the handle. The library stays loaded until its bundle is closed. Does nothing for NULL. */
NB_API void nb_library_release(nb_library* library);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
