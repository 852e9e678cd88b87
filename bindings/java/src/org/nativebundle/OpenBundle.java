package org.nativebundle;

import java.io.File;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * The state of one bundle in one class loader. It opens the bundle once, however many threads ask.
 *
 * <p>Instances live in a static list, so they must not keep the class loader, or any object of its
 * classes, strongly reachable between calls.
 */
final class OpenBundle {
  private static final List<OpenBundle> ALL = new ArrayList<>();
  /** Why System.loadLibrary is not served, or "". It is null before the hook is installed. */
  private static volatile String hookFailure;

  final String name;
  /** Null for the boot loader. */
  private final WeakReference<ClassLoader> loader;

  // ALL guards callers, the number of threads in get(). A failure is kept for the waiting threads
  // only until that reaches 0, because its stack trace keeps classes reachable.
  private int callers;
  private volatile NativeBundleError failure;

  /** The lock for a whole attempt to open and load. System.loadLibrary never waits for it. */
  private final Object attempts = new Object();
  /** The object that callers have been given, or null before the first success. */
  private WeakReference<NativeBundle> handedOut;

  // The fields below are written under this object's monitor. That is never held while the JVM
  // loads a bundled library, because a JNI_OnLoad may wait for another thread, which may in turn
  // need a library of this bundle.
  volatile long handle;
  private volatile boolean hooked; // whether it is to serve System.loadLibrary, JNA and FFM
  private int loads; // the number of loads in progress
  private volatile WeakReference<Class<?>> opener;
  /** The options that the bundle was opened with, without a log sink that could leak a loader. */
  private volatile Options options;

  private OpenBundle(ClassLoader loader, String name) {
    this.loader = loader == null ? null : new WeakReference<>(loader);
    this.name = name;
  }

  static NativeBundle get(Core core, String name, boolean loadEntries) {
    OpenBundle bundle;
    NativeBundleError earlier;
    synchronized (ALL) {
      bundle = find(core.caller.getClassLoader(), name);
      bundle.callers++;
      earlier = bundle.failure;
    }
    try {
      synchronized (bundle.attempts) {
        return bundle.attempt(core, loadEntries, earlier);
      }
    } finally {
      synchronized (ALL) {
        if (--bundle.callers == 0) {
          bundle.failure = null;
        }
      }
    }
  }

  private static OpenBundle find(ClassLoader loader, String name) {
    for (int i = ALL.size() - 1; i >= 0; i--) {
      OpenBundle bundle = ALL.get(i);
      ClassLoader owner = bundle.loader == null ? null : bundle.loader.get();
      if (owner == null && bundle.loader != null) {
        ALL.remove(i); // the loader has been collected, and the core closes its bundle
      } else if (owner == loader && bundle.name.equals(name)) {
        return bundle;
      }
    }
    ALL.add(new OpenBundle(loader, name));
    return ALL.get(ALL.size() - 1);
  }

  /**
   * Finds a file in the bundles of {@code loader} if {@code own} is set, and otherwise in those of
   * all other class loaders. It never waits for a load.
   */
  static List<Match> matches(String file, ClassLoader loader, boolean own) {
    OpenBundle[] all;
    synchronized (ALL) {
      all = ALL.toArray(new OpenBundle[0]);
    }
    List<Match> matches = new ArrayList<>();
    for (OpenBundle bundle : all) {
      long handle = bundle.handle;
      Class<?> opener = handle != 0 && bundle.hooked ? bundle.opener.get() : null;
      if (opener != null && (opener.getClassLoader() == loader) == own) {
        Core core = new Core(opener, bundle.options);
        String[] fields = core.match(handle, file);
        if (fields != null) {
          matches.add(new Match(bundle, handle, core, fields));
        }
      }
    }
    return matches;
  }

  private NativeBundle attempt(Core core, boolean loadEntries, NativeBundleError earlier) {
    if (failure != earlier) {
      throw failure; // the attempt that this thread waited for has failed
    }
    boolean opening = handle == 0;
    if (!opening) {
      requireSameAsOpened(core);
    }
    try {
      open(core);
      if (loadEntries) {
        load(core, null, true);
      }
    } catch (NativeBundleError e) {
      failure = e;
      if (opening && handedOut == null) {
        closeIfUnused(core); // so that a retry can open it with other options
      }
      throw e;
    }
    NativeBundle bundle = handedOut == null ? null : handedOut.get();
    if (bundle == null) {
      bundle = new NativeBundle(core, this);
      handedOut = new WeakReference<>(bundle);
    }
    return bundle;
  }

  private void requireSameAsOpened(Core core) {
    String expected = core.options.version;
    String found = expected == null ? null : core.info(handle)[Core.INFO_VERSION];
    if (expected != null && !expected.equals(found)) {
      throw NativeBundleError.of(
          ErrorCode.WRONG_VERSION,
          name,
          "version \"" + expected + "\" was asked for, but this class loader has already opened"
              + " version \"" + found + "\"");
    }
    // Any one of the keys that opened the bundle may have signed it, so the caller must trust all.
    String[] keys = core.options.trustedKeys;
    String[] used = options.trustedKeys;
    if (keys != null && (used == null || !Arrays.asList(keys).containsAll(Arrays.asList(used)))) {
      throw NativeBundleError.of(
          keys.length == 0 ? ErrorCode.INVALID_ARGUMENT : ErrorCode.UNTRUSTED,
          name,
          "this class loader has already opened it, and not with these trusted keys",
          "fix", "give the keys to the first call that opens it");
    }
    if (core.options.refuseSystemCopies && !options.refuseSystemCopies && used == null) {
      throw NativeBundleError.of(
          ErrorCode.INVALID_ARGUMENT,
          name,
          "this class loader has already opened it, and without refuseSystemCopies",
          "fix", "give that option to the first call that opens it");
    }
  }

  private synchronized void open(Core core) {
    if (handle != 0) {
      return;
    }
    Bootstrap.start(core, name);
    ClassLoader owner = core.caller.getClassLoader();
    opener = new WeakReference<>(core.caller);
    options = owner == Core.class.getClassLoader() ? core.options : core.options.loggingTo(null);
    hooked = wantsHook(core);
    String unserved = hooked ? installHook(core) : "";
    handle = ResourceSource.openBundle(core, name);
    if (hooked) {
      Core.hookJna(owner);
    }
    if (!unserved.isEmpty()) {
      MissingHook.refuseOrWarn(core, handle, name, unserved);
    }
  }

  boolean isServedByHook() {
    return hooked && hookFailure.isEmpty();
  }

  private static boolean wantsHook(Core core) {
    String given = core.options.explicitSetting("hook");
    String setting = given != null ? given : core.variable("NATIVEBUNDLE_HOOK");
    String word = " " + (setting.isEmpty() ? "on" : setting.toLowerCase(Locale.ROOT)) + " ";
    if (!" on true 1 off false 0 ".contains(word)) {
      core.warn("nativebundle.hook is \"" + setting + "\", not on or off");
    }
    return !" off false 0 ".contains(word);
  }

  private static synchronized String installHook(Core core) {
    if (hookFailure == null) {
      String name = System.mapLibraryName("java");
      File library = new File(name);
      for (String folder : Core.jdkFolders()) {
        library = new File(folder, name).exists() ? new File(folder, name) : library;
      }
      String[] failures = core.installHook(library.getAbsolutePath());
      hookFailure = failures[0];
      if (!failures[1].isEmpty()) {
        MissingHook.warn(core, failures[1]);
      }
    }
    return hookFailure;
  }

  /**
   * Loads a library, or the entries if {@code library} is null. With {@code register}, it also
   * registers them with the JVM. Returns the bundle's handle, which loadOrLeaveCache may change.
   */
  long load(Core core, String library, boolean register) {
    long tried;
    synchronized (this) {
      open(core); // another thread's failed load may have closed it since the hook found it
      tried = handle;
      loads++;
    }
    try {
      for (String registered : loadOrLeaveCache(core, tried, library, register)) {
        String[] classes = core.classesOf(handle, registered, false);
        if (classes.length > 0 && !Arrays.asList(classes).contains(core.caller.getName())) {
          RelocationCheck.warnIfRelocated(core, handle, registered, classes);
        }
      }
      return handle;
    } finally {
      synchronized (this) {
        loads--;
      }
    }
  }

  /**
   * The JVM lets only one class loader load a given file. So if another loader has already loaded
   * the cached files, this opens the bundle again in a private directory.
   */
  private String[] loadOrLeaveCache(Core core, long tried, String library, boolean register) {
    try {
      return core.load(tried, library, core.caller, register);
    } catch (NativeBundleError e) {
      if (!e.getMessage().contains("in another classloader")
          || !"1".equals(core.info(tried)[Core.INFO_CACHED])
          || core.hasRegistered(tried, true)) {
        throw e;
      }
    }
    synchronized (this) {
      if (handle == tried) {
        Options uncached = options.with("cache", "").loggingTo(core.options.logSink);
        handle = ResourceSource.openBundle(new Core(core.caller, uncached), name);
      }
    }
    return core.load(handle, library, core.caller, register);
  }

  private synchronized void closeIfUnused(Core core) {
    if (handle != 0 && loads == 0 && !core.hasRegistered(handle, false)) {
      long unused = handle;
      handle = 0;
      core.close(unused);
    }
  }
}
