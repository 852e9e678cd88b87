package org.nativebundle;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/**
 * One class loader's use of one bundle: it opens the bundle once, however many threads ask.
 *
 * <p>These live in a static list, so nothing here may keep the loader, or any object of its
 * classes, strongly reachable between calls.
 */
final class OpenBundle {
  private static final List<OpenBundle> ALL = new ArrayList<>();

  private final WeakReference<ClassLoader> loader;
  private final String name;

  // Guarded by ALL. A failure is kept only for the threads that were waiting, since its stack trace
  // holds their classes.
  private int callers;
  private volatile NativeBundleError failure;

  // Written under this object's monitor.
  private volatile long handle;
  /** The bundle in the cache, after {@link #handle} had to move to a private copy. */
  private long cachedHandle;
  private final List<String> jniLibraries = new ArrayList<>();
  /** What callers were given, or null if none has been given anything yet. */
  private WeakReference<NativeBundle> handedOut;

  private OpenBundle(ClassLoader loader, String name) {
    this.loader = new WeakReference<>(loader);
    this.name = name;
  }

  static NativeBundle get(Core core, String name, boolean loadEntries) {
    OpenBundle bundle;
    NativeBundleError earlier;
    synchronized (ALL) {
      bundle = find(core.loader(), name);
      bundle.callers++;
      earlier = bundle.failure;
    }
    try {
      return bundle.attempt(core, loadEntries, earlier);
    } finally {
      synchronized (ALL) {
        if (--bundle.callers == 0) {
          bundle.failure = null;
        }
      }
    }
  }

  private static OpenBundle find(ClassLoader loader, String name) {
    for (OpenBundle bundle : ALL) {
      if (bundle.name.equals(name) && bundle.loader.get() == loader) {
        return bundle;
      }
    }
    OpenBundle bundle = new OpenBundle(loader, name);
    ALL.add(bundle);
    // When the loader is this class's own, the core's JNI_OnUnload closes the bundle.
    if (loader != OpenBundle.class.getClassLoader()) {
      Reaper.watch(loader, bundle);
    }
    return bundle;
  }

  private synchronized NativeBundle attempt(
      Core core, boolean loadEntries, NativeBundleError earlier) {
    if (failure != earlier) {
      throw failure; // of the attempt that this thread waited for
    }
    boolean opening = handle == 0;
    if (!opening) {
      requireVersion(core);
    }
    try {
      if (opening) {
        open(core);
      }
      if (loadEntries) {
        load(core, null);
      }
    } catch (NativeBundleError e) {
      failure = e;
      if (opening && handedOut == null && jniLibraries.isEmpty()) {
        close(); // nothing can be using it, and a retry may bring other options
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

  private void requireVersion(Core core) {
    String expected = core.options().version();
    if (expected == null) {
      return;
    }
    String found = Core.fields(core.info(handle))[Core.INFO_VERSION];
    if (!expected.equals(found)) {
      throw NativeBundleError.of(
          ErrorCode.WRONG_VERSION,
          name,
          "version \"" + expected + "\" was asked for, but this class loader has already opened"
              + " version \"" + found + "\"",
          null);
    }
  }

  private void open(Core core) {
    Bootstrap.start(core, name);
    if (core.loader() != OpenBundle.class.getClassLoader()) {
      Reaper.closeCollected();
    }
    handle = ResourceSource.openBundle(core, name, true);
  }

  /** Loads a library, or the entries for null. */
  synchronized void load(Core core, String library) {
    JniLoader jniLoader = new JniLoader(core.caller(), jniLibraries);
    try {
      core.load(handle, Core.encode(library), jniLoader);
    } catch (NativeBundleError e) {
      if (!jniLoader.metAnotherLoader() || !isCached(core)) {
        throw e;
      }
      // The JVM gives a file to one class loader only, so this one needs files of its own.
      long privateCopy = ResourceSource.openBundle(core, name, false);
      cachedHandle = handle;
      handle = privateCopy;
      core.load(handle, Core.encode(library), jniLoader);
    }
  }

  private boolean isCached(Core core) {
    return "1".equals(Core.fields(core.info(handle))[Core.INFO_CACHED]);
  }

  String name() {
    return name;
  }

  long handle() {
    return handle;
  }

  /** Ends the bundle, once its class loader is gone. A second call does nothing. */
  void discard() {
    synchronized (ALL) {
      ALL.remove(this);
    }
    close();
  }

  private synchronized void close() {
    for (long open : new long[] {handle, cachedHandle}) {
      if (open != 0) {
        Core.close(open);
      }
    }
    handle = 0;
    cachedHandle = 0;
  }
}
