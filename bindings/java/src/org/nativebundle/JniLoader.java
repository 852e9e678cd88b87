package org.nativebundle;

import java.io.File;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Has the JVM load JNI libraries on behalf of the caller's class. */
final class JniLoader {
  private final MethodHandles.Lookup caller;
  private final List<String> loaded;
  private boolean metAnotherLoader;

  /** Keeps the file names of what the caller's loader has from this bundle in {@code loaded}. */
  JniLoader(MethodHandles.Lookup caller, List<String> loaded) {
    this.caller = caller;
    this.loaded = loaded;
  }

  /** Whether a load failed because the file belongs to another class loader. */
  boolean metAnotherLoader() {
    return metAnotherLoader;
  }

  /** Called by the core, which turns whatever is thrown into its own error. */
  private void load(byte[] utf8Path) throws Throwable {
    String path = Core.decode(utf8Path);
    String name = new File(path).getName();
    if (loaded.contains(name)) {
      return; // from the cache, before the bundle moved to a private copy
    }
    boolean succeeded = false;
    try {
      loadAsCaller(path);
      succeeded = true;
    } catch (UnsatisfiedLinkError e) {
      if (!StandardCharsets.US_ASCII.newEncoder().canEncode(path) && !new File(path).exists()) {
        throw new UnsatisfiedLinkError(
                "the JVM cannot name this path in its locale's character set: run it in a UTF-8"
                    + " locale, or unpack under a path that is all ASCII")
            .initCause(e);
      }
      metAnotherLoader |= String.valueOf(e.getMessage()).contains("in another classloader");
      throw e;
    } catch (RuntimeException e) {
      if (NativeAccess.isDenial(e)) {
        throw new UnsatisfiedLinkError(NativeAccess.explain(caller.lookupClass())).initCause(e);
      }
      throw e;
    } finally {
      // A load from inside this library's own JNI_OnLoad seems to succeed, and has added it.
      loaded.remove(name);
      if (succeeded) {
        loaded.add(name);
      }
    }
  }

  /**
   * System.load gives the library to its caller's class loader, and checks its caller's module for
   * native access. A method handle acts as the class that looked it up, but the first one costs
   * tens of milliseconds, so it is used only where that makes a difference.
   */
  private void loadAsCaller(String path) throws Throwable {
    Class<?> owner = caller.lookupClass();
    if (owner.getClassLoader() == JniLoader.class.getClassLoader()
        && Core.sameModule(owner, JniLoader.class)) {
      System.load(path);
      return;
    }
    MethodHandle systemLoad;
    try {
      systemLoad =
          caller.findStatic(System.class, "load", MethodType.methodType(void.class, String.class));
    } catch (IllegalAccessException e) {
      throw new UnsatisfiedLinkError(
              "the lookup " + caller + " cannot act for its class: pass MethodHandles.lookup()")
          .initCause(e);
    }
    systemLoad.invokeExact(path);
  }
}
