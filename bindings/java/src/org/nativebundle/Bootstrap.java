package org.nativebundle;

import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Puts the core on disk and loads it, under the same rules for roots, privacy and leftovers that
 * the core then keeps for bundles.
 */
final class Bootstrap {
  /** With a thread's ID, names the property that tells JNI_OnLoad which class to bind. */
  private static final String BINDING_PROPERTY = "nativebundle.binding.";

  private static boolean started;
  /** The root that served for the core after java.io.tmpdir had failed, or null. */
  private static String fallback;

  private final Class<?> caller;
  private final String bundle;
  private final CoreFile core;
  /** Each folder that was passed over, and why. */
  private final Map<String, String> reasons = new LinkedHashMap<>();

  private Bootstrap(Class<?> caller, String bundle) {
    this.caller = caller;
    this.bundle = bundle;
    core = CoreFile.forThisProcess(bundle);
  }

  /** Makes {@link Core}'s native methods work. This is no static initializer, so it can retry. */
  static synchronized void start(Core call, String bundle) {
    if (!started) {
      new Bootstrap(call.caller(), bundle).run(call.options());
      started = true;
    }
  }

  /**
   * The first root to try for a bundle. On Windows the JVM cannot load from a path with characters
   * outside the system's code page, which the core has no way to find out.
   */
  static synchronized String firstRoot() {
    return Host.WINDOWS && fallback != null ? fallback : System.getProperty("java.io.tmpdir");
  }

  private void run(Options options) {
    String cache = setting(options.cache(), "NATIVEBUNDLE_CACHE");
    // Java cannot tell who may write a folder on Windows: it gives names, which vary by language.
    if (cache != null && !Host.WINDOWS && tryCache(cache)) {
      return;
    }
    String tmpdir = setting(options.tmpdir(), "NATIVEBUNDLE_TMPDIR");
    if (tryRoot(tmpdir != null ? tmpdir : System.getProperty("java.io.tmpdir"))) {
      return;
    }
    if (tmpdir == null) {
      for (String root : Host.fallbackRoots()) {
        if (!reasons.containsKey(root) && tryRoot(root)) {
          fallback = root;
          return;
        }
      }
    }
    throw noRoot();
  }

  private static String setting(String given, String variable) {
    if (given == null) {
      return Host.environment(variable);
    }
    return given.isEmpty() ? null : given;
  }

  private boolean tryCache(String cache) {
    try {
      bind(new CoreCache(bundle, core, absolute(cache)).obtain());
      return true;
    } catch (IOException e) {
      reasons.put(cache + " (the cache)", reason(e));
      return false;
    }
  }

  private boolean tryRoot(String root) {
    byte[] bytes = core.bytes();
    try {
      for (int attempt = 1; ; attempt++) {
        try (HeldDirectory held = HeldDirectory.create(absolute(root))) {
          try {
            Path file = held.path().resolve(core.name());
            HeldDirectory.write(file, bytes, 0700);
            bind(file);
            return true;
          } catch (IOException e) {
            if (attempt == HeldDirectory.ATTEMPTS || !held.wasSwept(e)) {
              throw e;
            }
          }
        }
      }
    } catch (IOException e) {
      reasons.put(root, reason(e));
      return false;
    }
  }

  private static Path absolute(String folder) throws IOException {
    try {
      return new File(folder).getAbsoluteFile().toPath();
    } catch (InvalidPathException e) {
      throw new IOException("this JVM cannot name it: " + e.getReason(), e);
    }
  }

  /**
   * Loads the core. A build may have relocated this package, so JNI_OnLoad is told the class's name
   * in a system property, which it removes.
   */
  private void bind(Path file) throws IOException {
    String property = BINDING_PROPERTY + Thread.currentThread().getId();
    System.setProperty(property, Core.class.getName().replace('.', '/'));
    try {
      System.load(file.toString());
      if (System.getProperty(property) != null) {
        throw new IOException("another copy of the shim in this class loader has loaded it");
      }
    } catch (UnsatisfiedLinkError e) {
      if (!Files.exists(file)) {
        throw new NoSuchFileException(file.toString());
      }
      // The mode allows it, so only the mount can forbid it.
      throw new IOException(Files.isExecutable(file) ? e.getMessage() : "mounted noexec", e);
    } catch (RuntimeException e) {
      if (NativeAccess.isDenial(e)) {
        throw NativeBundleError.of(ErrorCode.LOAD_FAILED, bundle, NativeAccess.explain(caller), e);
      }
      throw e;
    } finally {
      System.clearProperty(property);
    }
  }

  private static String reason(IOException failure) {
    if (failure instanceof NoSuchFileException) {
      return "does not exist";
    }
    if (failure instanceof AccessDeniedException) {
      return "Permission denied"; // the JDK drops the OS's words for this one
    }
    if (failure instanceof FileSystemException) {
      String reason = ((FileSystemException) failure).getReason();
      return reason != null ? reason : failure.toString();
    }
    return failure.getMessage();
  }

  private NativeBundleError noRoot() {
    StringBuilder why = new StringBuilder("there is no folder to unpack into");
    for (Map.Entry<String, String> tried : reasons.entrySet()) {
      why.append(NativeBundleError.detail("tried", tried.getKey() + ": " + tried.getValue()));
    }
    why.append(
        NativeBundleError.detail(
            "fix",
            "set NATIVEBUNDLE_TMPDIR, or -Dnativebundle.tmpdir, to a folder that this user can"
                + " write to and load code from"));
    return NativeBundleError.of(ErrorCode.NO_ROOT, bundle, why.toString(), null);
  }
}
