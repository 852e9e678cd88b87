package org.nativebundle;

import java.io.File;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Says why a JNI library did not load, or why its methods will not bind. */
final class JniAdvice {
  private static final String SHADING_FIX =
      NativeBundleError.detail(
          "fix", "if shading relocated that class, exclude its package from the relocation");

  private JniAdvice() {}

  /** What to throw in place of what System.load threw. */
  static Throwable explain(Throwable thrown, File file, Class<?> caller) {
    String why = why(thrown, file, caller);
    return why == null ? thrown : new UnsatisfiedLinkError(why).initCause(thrown);
  }

  private static String why(Throwable thrown, File file, Class<?> caller) {
    if (thrown instanceof RuntimeException && NativeAccess.isDenial((RuntimeException) thrown)) {
      return NativeAccess.explain(caller);
    }
    if (thrown instanceof UnsatisfiedLinkError
        && !StandardCharsets.US_ASCII.newEncoder().canEncode(file.getPath())
        && !file.exists()) {
      return "the JVM cannot name this path in its locale's character set: run it in a UTF-8"
          + " locale, or unpack under a path that is all ASCII";
    }
    String initializing = thrown instanceof LinkageError ? classInitializedByLoad(thrown) : null;
    if (initializing != null) {
      return "its JNI_OnLoad initialized " + initializing + ", which failed: " + thrown
          + NativeBundleError.detail(
              "fix", "if that class loads the library itself, call open in place of load");
    }
    if (thrown instanceof NoClassDefFoundError) {
      return "its JNI_OnLoad needs a class that is not there: " + thrown + SHADING_FIX;
    }
    return null;
  }

  private static String classInitializedByLoad(Throwable thrown) {
    Throwable origin = thrown.getCause() != null ? thrown.getCause() : thrown;
    String initializing = null;
    for (StackTraceElement frame : origin.getStackTrace()) {
      if (frame.getClassName().equals(JniLoader.class.getName())) {
        return initializing;
      }
      if ("<clinit>".equals(frame.getMethodName())) {
        initializing = frame.getClassName();
      }
    }
    return null;
  }

  /** {@code classes} are those that the library has methods for. The caller is not among them. */
  static void warnIfRelocated(Core core, String library, List<String> classes) {
    Class<?> caller = core.caller();
    for (String name : classes) {
      if (withoutPackage(name).equals(withoutPackage(caller.getName()))
          && hasNatives(caller)
          && !Core.hasLibraryFor(caller.getName())) {
        warn(core, library, name, "the class that loads it is " + caller.getName());
        return;
      }
    }
    if (!JniLoader.hasAny(core.loader(), classes)) {
      warn(core, library, classes.get(0), "its class loader has no such class");
    }
  }

  private static void warn(Core core, String library, String expected, String found) {
    core.warn(
        "the native methods in " + library + " will not bind: they are named for " + expected
            + ", but " + found + SHADING_FIX);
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
