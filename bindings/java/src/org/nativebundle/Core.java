package org.nativebundle;

import java.io.File;
import java.net.URL;
import java.util.Enumeration;
import java.util.List;

/**
 * The native methods of the core, and the Java methods that the core calls back. An instance holds
 * the class that called NativeBundle, and the options that it passed. The native side is in jni/.
 *
 * <p>A native method that uses a bundle is an instance method, so that the caller's class loader
 * stays reachable, and its bundles open, while it runs. No signature names a class of this package,
 * because shading may have renamed the package.
 *
 * <p>A shim may have to use an earlier release's core: see {@link EarlierCore}. So these native
 * methods and callbacks must keep their names and signatures.
 */
final class Core {
  // The indexes into the result of info().
  static final int INFO_VERSION = 0;
  static final int INFO_PLATFORM = 1;
  static final int INFO_VARIANT = 2;
  static final int INFO_DIRECTORY = 3;
  static final int INFO_CACHED = 4;
  static final int INFO_OVERRIDDEN = 5;
  static final int INFO_IN_MEMORY = 6;

  static final String JNA = "com.sun.jna.Native";

  final Class<?> caller;
  final Options options;

  Core(Class<?> caller, Options options) {
    this.caller = caller;
    this.options = options;
  }

  static ClassLoader orSystem(ClassLoader loader) {
    return loader != null ? loader : ClassLoader.getSystemClassLoader();
  }

  /** Returns the class loader that bundles are read from. */
  ClassLoader sourceLoader() {
    return orSystem(options.fromAgent ? null : caller.getClassLoader());
  }

  /** Opens a bundle and returns its handle. It is closed when the caller's loader is collected. */
  long open(String name, ResourceSource source) {
    List<String> search = options.systemSearch();
    for (String folder : jdkFolders()) {
      search.add(folder); // the JDK's own libraries, such as libjawt, are not on the OS's path
    }
    ClassLoader loader = caller.getClassLoader();
    return openSource(
        source,
        name,
        options.version,
        Bootstrap.firstRoot(),
        options.settings(),
        search.toArray(new String[0]),
        options.trustedKeys,
        options.logSink != null,
        options.refuseSystemCopies,
        loader == ClassLoader.getSystemClassLoader() ? null : loader);
  }

  static String[] jdkFolders() {
    String path = System.getProperty("sun.boot.library.path", "");
    return path.isEmpty() ? new String[0] : path.split(File.pathSeparator);
  }

  /** Finds a class without initializing it. Returns null if the loader does not have it. */
  static Class<?> classOf(ClassLoader loader, String name) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException | LinkageError e) {
      return null;
    }
  }

  /** Redirects JNA's library loads to {@link #answer}, if the class loader can find JNA. */
  static void hookJna(ClassLoader loader) {
    Class<?> jna = classOf(loader, JNA);
    if (jna != null) {
      installJnaHook(jna);
    }
  }

  private native long openSource(
      Object source,
      String name,
      String version,
      String firstRoot,
      String[] settings,
      String[] systemSearch,
      String[] trustedKeys,
      boolean hasLogSink,
      boolean refuseSystemCopies,
      ClassLoader owner);

  /** Reads only a bundle's manifest, and returns its version. */
  native String versionIn(Object source, String name);

  /**
   * Loads a library, or the bundle's entries if {@code library} is null. With {@code register}, it
   * also registers them: the JVM binds native methods to them, as if {@code owner} had called
   * System.load. Returns the names of the JNI libraries that this call has registered.
   */
  native String[] load(long handle, String library, Class<?> owner, boolean register);

  /** Returns a registered path for the hook to answer with. See Handover::path_in_jvm. */
  native String pathInJvm(long handle, String library, Class<?> owner);

  /** Loads a library for JNA or FFM, and returns the path for them to open. */
  native String prepareDlopen(long handle, String library, boolean global);

  /** Returns the loaded entries that could be registered without running any JNI_OnLoad. */
  native String[] passiveEntries(long handle);

  /**
   * Lists the classes whose native methods a library implements. Null means all libraries. Without
   * {@code wholeFile}, the scan is quick, but may miss some classes of a very large library.
   */
  native String[] classesOf(long handle, String library, boolean wholeFile);

  /** Returns a {@link Match}'s fields for a file's name or path, or null. It waits for no load. */
  native String[] match(long handle, String file);

  native String find(long handle, String name);

  native String[] info(long handle);

  /** Returns the fields that {@link LoadReport} reads. */
  native String[] report(long handle);

  /** Returns whether any library (with onlyJni, any JNI library) is registered with the JVM. */
  native boolean hasRegistered(long handle, boolean onlyJni);

  /** Unloads a bundle and removes its directory. The handle stays valid. */
  native void close(long handle);

  /**
   * Redirects the JDK's library loads to {@link #answer}. Returns why System.loadLibrary will not
   * be served and why FFM will not, or "" for each.
   */
  native String[] installHook(String javaLibrary);

  private static native void installJnaHook(Class<?> jna);

  native void addToClassPath(ClassLoader systemLoader, String jar);

  /** Searches only the class path, and not the JDK's modules. Returns null if this JVM cannot. */
  native Enumeration<URL> onClassPath(ClassLoader systemLoader, String resource);

  /** Returns an environment variable, or "". It avoids System.getenv, which takes 1 ms at first. */
  native String variable(String name);

  /** Writes the core into the cache, if that is possible. */
  native void cacheCore(String[] settings, String name, byte[] bytes);

  /** Defines the class by which other shims find this core. Returns false if it already exists. */
  native boolean share(String className);

  // The core calls the methods below.

  /**
   * Answers a request for a library that a hook has intercepted. With {@code own}, it looks in the
   * bundles of {@code loader}, and otherwise in those of all other class loaders.
   *
   * @param request the name of a file that the JDK is looking for; or "load/", "ffm/", "jna/" or
   *     "jna-global/" and then the name or path of one that is about to be opened
   * @return the path of the bundled library, or null to leave the request alone
   */
  private static String answer(String request, ClassLoader loader, boolean own) {
    String file = request.substring(request.indexOf('/') + 1);
    String kind = request.substring(0, request.length() - file.length());
    if (own && "load/".equals(kind) && (file.contains("jna") || file.contains("jnidispatch"))) {
      hookJna(loader); // JNA may be loading its own native library, so hook it now
    }
    try {
      List<Match> matches = OpenBundle.matches(file, loader, own);
      return matches.isEmpty() ? null : new LibraryRequest(file, loader, matches).answer(kind);
    } catch (NoClassDefFoundError thisShimsLoaderIsClosed) {
      return null;
    }
  }

  /** Returns a source from which the core can unpack on-demand files and restore deleted ones. */
  private Object newSource() {
    return new ResourceSource(sourceLoader(), null, null, null);
  }

  /** Logs a warning from the JNI code or from the shim, if the log level allows. */
  void warn(String message) {
    String level = options.setting("log");
    if (!"error".equalsIgnoreCase(level) && !"off".equalsIgnoreCase(level)) {
      try {
        log(LogLevel.WARN.ordinal() + 1, message);
      } catch (RuntimeException ignored) {
        // A broken logger must not fail the load.
      }
    }
  }

  /** Logs to this caller's sink, or else to stderr, even if the bundle's opener had a sink. */
  private void log(int level, String message) {
    if (options.logSink != null) {
      options.logSink.log(LogLevel.values()[level - 1], message);
    } else {
      String label = level == LogLevel.WARN.ordinal() + 1 ? "warning: " : "";
      System.err.println("nativebundle: " + label + message);
    }
  }

  /** Describes an exception that one of the core's calls into Java threw. */
  private String describe(Throwable thrown) {
    return ErrorHints.describe(thrown, caller);
  }

  /** Throws the error with which a native method fails. The C error codes start at 1. */
  private void fail(int code, String message, Throwable cause) {
    throw new NativeBundleError(ErrorCode.values()[code - 1], message, cause);
  }
}
