package org.nativebundle;

import java.io.File;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Gives libraries to the JVM on behalf of the caller's class. */
final class JniLoader {
  // Which libraries to give. The core loads the others too, but the JVM does not know of them.
  static final int ALL = 0;
  static final int NONE = 1;
  /** Those that cannot tell: they have no JNI_OnLoad, and the caller's loader has their classes. */
  static final int PASSIVE = 2;

  private final Core core;
  private final int which;
  private final OpenBundle bundle;
  private final Map<String, String> given;
  private boolean metAnotherLoader;
  private boolean declinedAny;

  /** Adds to {@code given}: for each library's name, the path by which the JVM knows it. */
  JniLoader(Core core, int which, OpenBundle bundle, Map<String, String> given) {
    this.bundle = bundle;
    this.core = core;
    this.which = which;
    this.given = given;
  }

  /** Whether a load failed because the file belongs to another class loader. */
  boolean metAnotherLoader() {
    return metAnotherLoader;
  }

  boolean declinedAny() {
    return declinedAny;
  }

  /**
   * Called by the core for a JNI library. Returns whether the JVM has it now. The core turns
   * whatever is thrown into its own error.
   */
  private boolean load(byte[] library, byte[] path) throws Throwable {
    // With no library it cannot wait: it saves the JVM's stack guards from the load that follows.
    if (library.length == 0) {
      return show(path, path);
    }
    String name = bundle.nameOf(Core.decode(library));
    if (given.containsKey(name)) {
      return show(library, path);
    }
    if (which == NONE || which == PASSIVE && !isPassive(library)) {
      declinedAny = true;
      return false;
    }
    show(library, path);
    List<String> classes = classesOf(library);
    if (!classes.isEmpty() && !classes.contains(core.caller().getName())) {
      JniAdvice.warnIfRelocated(core, name, classes);
    }
    return true;
  }

  /** Called by the core for a library that is not up for choice. */
  private boolean show(byte[] library, byte[] path) throws Throwable {
    give(bundle.nameOf(Core.decode(library)), new File(Core.decode(path)));
    return true;
  }

  private boolean isPassive(byte[] path) {
    return !Core.hasOnLoad(path) && hasAny(core.loader(), classesOf(path));
  }

  private static List<String> classesOf(byte[] path) {
    String[] fields = Core.fields(Core.exportedClasses(path));
    return Arrays.asList(Arrays.copyOf(fields, fields.length - 1));
  }

  /**
   * Has the JVM load the file for a library. If another thread is at it, this asks for the same
   * path, so that the JVM runs JNI_OnLoad once and has this thread wait for it.
   */
  void give(String library, File offered) throws Throwable {
    // The JVM takes a library that is still in its JNI_OnLoad for loaded.
    String own = canonical(offered);
    String earlier = given.putIfAbsent(library, own);
    File file = earlier == null || earlier.equals(own) ? offered : new File(earlier);
    try {
      // The JVM forgets a collected loader's library before we can unload it, with its static data.
      if (earlier == null
          && !Core.claim(bundle.handle(), own, System.identityHashCode(core.loader()))) {
        throw new UnsatisfiedLinkError(own + " is still loaded in another classloader");
      }
      Core.expectLoad(file.getName());
      loadAsCaller(file.getPath());
      given.putIfAbsent(library, earlier == null ? own : earlier);
    } catch (Throwable e) {
      if (earlier != null && !file.exists() && given.containsKey(library)) {
        return; // a stub, which has served and is gone
      }
      given.remove(library);
      metAnotherLoader |= String.valueOf(e.getMessage()).contains("in another classloader");
      throw JniAdvice.explain(e, file, core.caller());
    } finally {
      Core.expectLoad("");
    }
  }

  private static String canonical(File file) {
    try {
      return file.getCanonicalPath();
    } catch (IOException e) {
      return file.getPath(); // the JVM will fail at the same step, and say so
    }
  }

  static boolean hasAny(ClassLoader loader, List<String> classes) {
    for (String name : classes) {
      if (classOf(loader, name) != null) {
        return true;
      }
    }
    return false;
  }

  /** A class that is not initialized by this, or null. */
  static Class<?> classOf(ClassLoader loader, String name) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException | LinkageError e) {
      return null;
    }
  }

  /**
   * System.load gives the library to its caller's class loader, and checks its caller's module for
   * native access. A method handle acts as the class that looked it up, but the first one costs
   * tens of milliseconds, so it is used only where that makes a difference.
   */
  private void loadAsCaller(String path) throws Throwable {
    Class<?> owner = core.caller();
    MethodHandles.Lookup lookup = core.lookup();
    if (lookup == null) {
      Core.loadAs(owner, path); // inside its own System.loadLibrary, which has checked its access
      return;
    }
    if (owner.getClassLoader() == JniLoader.class.getClassLoader()
        && Core.sameModule(owner, JniLoader.class)) {
      System.load(path);
      return;
    }
    MethodHandle systemLoad;
    try {
      systemLoad =
          lookup.findStatic(System.class, "load", MethodType.methodType(void.class, String.class));
    } catch (IllegalAccessException e) {
      throw new UnsatisfiedLinkError(
              "the lookup " + lookup + " cannot act for its class: pass MethodHandles.lookup()")
          .initCause(e);
    }
    systemLoad.invokeExact(path);
  }
}
