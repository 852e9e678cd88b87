package org.nativebundle;

import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;

/**
 * Loads the core, the native library that does the rest of the work, before the first bundle is
 * opened. It uses the copy in the cache if there is one. Otherwise it writes the core to a private
 * directory under a temp root, or to memory.
 */
final class Bootstrap {
  // The kinds of place to load from. An enum would be one more class for a cold JVM to load.
  private static final int MEMORY = 0;
  private static final int CACHE = 1;
  private static final int ROOT = 2;
  private static final int CACHE_AS_ROOT = 3;

  private static final long ROOM_FOR_CORE = 4 << 20; // 4 MiB

  private static boolean started;
  /** The temp root that the core was loaded from if java.io.tmpdir failed, or else null. */
  private static String fallbackRoot;

  private final Core core;
  private final String bundle;
  private final CoreFile file;
  /** A line of the error message for each place that has failed, with the reason. */
  private String tried = "";
  /** Whether Windows has refused to load a core that we wrote successfully. */
  private boolean refusedByWindows;

  private Bootstrap(Core core, String bundle, CoreFile file) {
    this.core = core;
    this.bundle = bundle;
    this.file = file;
  }

  /** Binds {@link Core}'s native methods. Unlike a static initializer, this can be retried. */
  static synchronized void start(Core core, String bundle) {
    if (started) {
      return;
    }
    CoreFile own = CoreFile.ofThisRelease(bundle, core);
    if (own == null || !new Bootstrap(core, bundle, own).run()) {
      CoreFile earlier = EarlierCore.find(bundle, core);
      if (earlier == null || !new Bootstrap(core, bundle, earlier).run()) {
        throw EarlierCore.noUsableCore(bundle, own);
      }
    }
    started = true;
  }

  /**
   * Returns the temp root that the core should try first for bundles. On Windows it is the one that
   * the core was loaded from, because the JVM cannot load from a path outside the ANSI code page.
   */
  static synchronized String firstRoot() {
    return Host.WINDOWS && fallbackRoot != null
        ? fallbackRoot
        : System.getProperty("java.io.tmpdir");
  }

  /** Returns false if the core is missing, or is from a release that this shim cannot use. */
  private boolean run() {
    // All copies of the shim in this JVM share one core through a class of this name (see
    // jni/shared_core.hpp). Interning the name gives them a common object to lock.
    String sharedClass = "nativebundle.".concat(file.folder.replace('-', '_')).intern();
    if (bindToSharedCore(sharedClass)) {
      return true;
    }
    // On Windows we skip the cache, as only the core can tell whether other users can change it.
    String cache = Host.WINDOWS ? null : Host.cacheFolder(core.options.setting("cache"));
    try {
      if (!tryToLoad(CACHE, cache)) {
        if (!file.exists()) {
          return false;
        }
        unpackAndLoad(cache, memorySetting());
      }
    } catch (NoSuchMethodError incompatibleRelease) {
      return false;
    }
    synchronized (sharedClass) {
      return core.share(sharedClass) || bindToSharedCore(sharedClass);
    }
  }

  private static boolean bindToSharedCore(String sharedClass) {
    synchronized (sharedClass) {
      try {
        Class<?> shared = Class.forName(sharedClass, true, null);
        shared.getMethod("bind", Class.class).invoke(null, Core.class);
        return true;
      } catch (ReflectiveOperationException notLoadedYet) {
        return false;
      }
    }
  }

  /** Validates the setting early, so that a misspelt "always" does not write the core to disk. */
  private String memorySetting() {
    String setting = core.options.setting("memory");
    if (setting == null) {
      return "";
    }
    for (String known : new String[] {"never", "fallback", "always"}) {
      if (known.equalsIgnoreCase(setting)) {
        return known;
      }
    }
    throw NativeBundleError.of(
        ErrorCode.INVALID_ARGUMENT,
        bundle,
        "nativebundle.memory or NATIVEBUNDLE_MEMORY is \"" + setting
            + "\", not never, fallback or always");
  }

  private void unpackAndLoad(String cache, String memory) {
    if ("always".equals(memory)) {
      if (!tryToLoad(MEMORY, "memory")) {
        throw noPlace("its runtime cannot be loaded from memory", "use Java 21 or later on Linux");
      }
    } else if (!tryRoots(memory) && !tryToLoad(CACHE_AS_ROOT, cache)
        && !("fallback".equals(memory) && tryToLoad(MEMORY, "memory"))) {
      throw refusedByWindows
          ? NativeBundleError.of(
              ErrorCode.LOAD_FAILED, bundle, "Windows refuses to load its runtime" + tried,
              "fix", "if that speaks of a policy, sign " + file.entry() + " in its JAR",
              "or", "set NATIVEBUNDLE_TMPDIR to a folder from which DLLs may be loaded")
          : noPlace(
              "there is no folder to unpack into",
              "set NATIVEBUNDLE_TMPDIR to a folder that is writable and allows execution, or with"
                  + " Java 21 or later on Linux set NATIVEBUNDLE_MEMORY=fallback");
    }
    if (cache != null) {
      core.cacheCore(core.options.settings(), file.folder + "/" + file.name, file.bytes());
    }
  }

  private NativeBundleError noPlace(String why, String fix) {
    return NativeBundleError.of(
        ErrorCode.NO_ROOT, bundle, why + tried,
        "fix", fix,
        "or", "set NATIVEBUNDLE_CACHE to a folder that was filled by nbpack extract --cache");
  }

  private boolean tryRoots(String memory) {
    String only = core.options.setting("tmpdir");
    File first = new File(only != null ? only : System.getProperty("java.io.tmpdir"));
    // A root in which another user could swap our directory comes last, as it does in the core.
    boolean isLastResort = only == null && Host.letsOthersRename(first);
    if (!isLastResort && tryToLoad(ROOT, first.getPath())) {
      return true;
    }
    // The temp root may be full of directories that dead processes left, which only the core can
    // remove. In that case we load the core from elsewhere, even if the user has set tmpdir.
    boolean full =
        first.canWrite() && first.getUsableSpace() < ROOM_FOR_CORE && !tried.contains("noexec");
    for (String other : only == null || full ? Host.fallbackRoots() : new String[0]) {
      if (!first.getPath().equals(other) && tryToLoad(ROOT, other)) {
        fallbackRoot = only == null ? other : null;
        return true;
      }
    }
    return (isLastResort && tryToLoad(ROOT, first.getPath()))
        || (full && !"never".equals(memory) && tryToLoad(MEMORY, "memory"));
  }

  /** Returns false if the place is null or does not work. Throws if no other place would work. */
  private boolean tryToLoad(int kind, String place) {
    if (place == null) {
      return false;
    }
    File folder = new File(place);
    try {
      if (kind == MEMORY || kind == CACHE) {
        load(kind == CACHE ? file.inCache(folder) : Libc.fileInMemory(file.bytes()));
        return true;
      }
      try (LockedDirectory directory =
          LockedDirectory.create(kind == ROOT ? folder : CoreFile.rootIn(folder))) {
        load(file.writeTo(directory.newFile(file.name)));
        return true;
      }
    } catch (IOException | InvalidPathException e) {
      String why = reason(e);
      tried += NativeBundleError.detail("tried", place + ": " + why);
      // If a policy refuses the cached copy, we go on, because the JAR's copy may be signed.
      if (kind != CACHE && e.getCause() instanceof UnsatisfiedLinkError) {
        PolicyRefusal refusal = PolicyRefusal.in(why);
        if (refusal != null) {
          throw refusal.toError(bundle, file, tried);
        }
        // "Can't " marks the JVM's own errors, for a path that it cannot pass to Windows.
        refusedByWindows |= Host.WINDOWS && !why.contains("Can't ");
      }
      return false;
    }
  }

  private static String reason(Exception e) {
    // These two exceptions do not carry the OS's error message.
    if (e instanceof NoSuchFileException) {
      return "does not exist";
    }
    if (e instanceof AccessDeniedException) {
      return "Permission denied";
    }
    String reason = e instanceof FileSystemException ? ((FileSystemException) e).getReason() : null;
    return reason != null ? reason : String.valueOf(e.getMessage());
  }

  private static void load(File library) throws IOException {
    // Shading may have relocated this package, so a property tells JNI_OnLoad the class's name.
    // JNI_OnLoad clears the property, which shows that it has run.
    String property = "nativebundle.binding." + Thread.currentThread().getId();
    System.setProperty(property, Core.class.getName().replace('.', '/'));
    try {
      System.load(library.getAbsolutePath());
      if (System.getProperty(property) != null) {
        throw new IOException("another copy of the shim in this class loader has loaded it");
      }
    } catch (UnsatisfiedLinkError e) {
      // The file's mode allows execution, so only a sandbox or a noexec mount can forbid it.
      String message = String.valueOf(e.getMessage());
      boolean noexec = PolicyRefusal.in(message) == null && !library.canExecute();
      throw new IOException(noexec ? "mounted noexec" : message, e);
    } finally {
      System.clearProperty(property);
    }
  }
}
