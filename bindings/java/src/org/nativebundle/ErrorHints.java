package org.nativebundle;

import static org.nativebundle.NativeBundleError.detail;

import java.nio.charset.StandardCharsets;
import java.security.CodeSource;

/**
 * Extends error messages with the causes and fixes that only Java code can know. It is a separate
 * class so that a successful start does not spend time loading it.
 */
final class ErrorHints {
  static final String SHADING_FIX =
      detail("fix", "if shading relocated that class, exclude its package from the relocation");

  private ErrorHints() {}

  /**
   * Throws a NativeBundleError if the JVM has denied a permission. Otherwise it returns the
   * exception, for the caller to throw.
   */
  static RuntimeException explained(RuntimeException thrown, String bundle, Class<?> caller) {
    String why = denial(thrown, caller);
    if (why != null) {
      throw NativeBundleError.of(ErrorCode.LOAD_FAILED, bundle, thrown, why);
    }
    return thrown;
  }

  /** Describes an exception that a resource stream or System.load threw. */
  static String describe(Throwable thrown, Class<?> caller) {
    String message = String.valueOf(thrown.getMessage());
    if (denial(thrown, caller) != null) {
      return denial(thrown, caller);
    }
    if (message.startsWith("Can't load library")
        && !StandardCharsets.US_ASCII.newEncoder().canEncode(message)) {
      return "the JVM cannot name this path in its locale's character set: run it in a UTF-8"
          + " locale, or unpack under a path that is all ASCII";
    }
    String initializing = thrown instanceof LinkageError ? classInitializedByLoad(thrown) : null;
    if (initializing != null) {
      return "its JNI_OnLoad initialized " + initializing + ", which failed: " + thrown
          + detail("fix", "if that class loads the library itself, call open in place of load");
    }
    if (thrown instanceof NoClassDefFoundError) {
      return "its JNI_OnLoad needs a class that is not there: " + thrown + SHADING_FIX;
    }
    return thrown instanceof UnsatisfiedLinkError ? message : thrown.toString();
  }

  /**
   * If the JVM has denied a permission, returns a message that names all the code which needs it.
   * Otherwise returns null.
   */
  private static String denial(Throwable thrown, Class<?> caller) {
    if (thrown instanceof SecurityException && System.getSecurityManager() != null) {
      return "the security manager refuses: " + thrown.getMessage()
          + detail("fix", "grant java.security.AllPermission to nativebundle.jar, and to the code"
              + " base of " + caller.getName() + " and of each class that calls it");
    }
    if (!"java.lang.IllegalCallerException".equals(thrown.getClass().getName())) { // not in Java 8
      return null;
    }
    String shim = moduleOf(ErrorHints.class);
    String modules = shim.equals(moduleOf(caller)) ? shim : shim + "," + moduleOf(caller);
    return "the JVM denies native access"
        + detail("fix", "start it with --enable-native-access=" + modules);
  }

  private static String moduleOf(Class<?> type) {
    try {
      Object module = Class.class.getMethod("getModule").invoke(type);
      Object name = module.getClass().getMethod("getName").invoke(module);
      return name != null ? name.toString() : "ALL-UNNAMED";
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("a JVM that denies native access has modules", e);
    }
  }

  /** Returns the outermost class that JNI_OnLoad was initializing when it threw, or null. */
  private static String classInitializedByLoad(Throwable thrown) {
    Throwable origin = thrown.getCause() != null ? thrown.getCause() : thrown;
    String initializing = null;
    for (StackTraceElement frame : origin.getStackTrace()) {
      if (frame.getClassName().equals(Core.class.getName())) {
        return initializing;
      }
      if ("<clinit>".equals(frame.getMethodName())) {
        initializing = frame.getClassName();
      }
    }
    return null;
  }

  /** Adds advice on the class path to an error that says that the bundle was not found. */
  static NativeBundleError forMissing(NativeBundleError error, String bundle, Core core) {
    if (error.code() != ErrorCode.NO_BUNDLE && error.code() != ErrorCode.NO_PLATFORM) {
      return error;
    }
    String manifest = ResourceSource.manifestOf(bundle);
    ClassLoader context = Core.orSystem(Thread.currentThread().getContextClassLoader());
    if (context.getResource(manifest) != null) {
      return NativeBundleError.of(
          ErrorCode.NO_BUNDLE,
          bundle,
          "it was asked for as " + core.caller.getName() + ", whose class loader does not see it",
          "cause", "in Groovy or by reflection, MethodHandles.lookup() is not your class's own",
          "fix", "call NativeBundle.load(YourClass.class, name), for a class that sees the bundle");
    }
    CodeSource source = core.caller.getProtectionDomain().getCodeSource();
    String place = String.valueOf(source == null ? null : source.getLocation());
    String fix = detail("fix", "add the library's JAR for this platform, which has the classifier "
        + Host.platform() + (place.endsWith(".jar")
            ? ", such as " + place.replaceAll(".*/|\\.jar$", "") + "-" + Host.platform() + ".jar"
            : ""));
    if (System.getProperty("jdk.module.path") != null) {
      fix += detail("or", "if that is on the module path, require it, or give --add-modules");
    }
    if (System.getSecurityManager() != null) {
      fix += detail("or", "grant java.io.FilePermission to read it");
    }
    String message = error.getMessage();
    String ownFix = detail("fix", "");
    return new NativeBundleError(
        error.code(),
        message.contains(ownFix) ? message.replace(ownFix, fix + detail("or", "")) : message + fix,
        error.getCause());
  }
}
