package org.nativebundle;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;

/**
 * Warns when a JNI library exports native methods for classes that do not exist. That usually means
 * that shading has moved them to another package.
 */
final class RelocationCheck {
  private RelocationCheck() {}

  /** A quick scan of the library has found the classes {@code names}, which exclude the caller. */
  static void warnIfRelocated(Core core, long handle, String library, String[] names) {
    String caller = core.caller.getName();
    for (String name : names) {
      if (withoutPackage(name).equals(withoutPackage(caller)) && hasNatives(core.caller)
          && !Arrays.asList(core.classesOf(handle, null, true)).contains(caller)) {
        warn(core, library, name, "the class that loads it is " + caller);
        return;
      }
    }
    if (!binds(core, handle, library, names, core.caller.getClassLoader())) {
      warn(core, library, names[0], "its class loader has no such class");
    }
  }

  /**
   * Returns whether a class loader has a class that the library implements. It reads the whole
   * library only if the loader has none of the {@code names} that a quick scan has found.
   */
  static boolean binds(Core core, long handle, String library, String[] names, ClassLoader loader) {
    return hasAny(loader, names) || hasAny(loader, core.classesOf(handle, library, true));
  }

  private static void warn(Core core, String library, String expected, String found) {
    core.warn(
        "the native methods in " + library + " will not bind: they are named for " + expected
            + ", but " + found + ErrorHints.SHADING_FIX);
  }

  private static boolean hasAny(ClassLoader loader, String[] names) {
    for (String name : names) {
      if (Core.classOf(loader, name) != null) {
        return true;
      }
    }
    return false;
  }

  private static String withoutPackage(String name) {
    return name.substring(name.lastIndexOf('.') + 1);
  }

  private static boolean hasNatives(Class<?> type) {
    try {
      for (Method method : type.getDeclaredMethods()) {
        if (Modifier.isNative(method.getModifiers())) {
          return true;
        }
      }
      return false;
    } catch (LinkageError anOptionalClassIsMissing) {
      return false;
    }
  }
}
