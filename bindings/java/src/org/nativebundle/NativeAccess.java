package org.nativebundle;

import java.util.LinkedHashSet;
import java.util.Set;

/** Explains a refusal of System.load, which Java 24 and later give under a flag. */
final class NativeAccess {
  private NativeAccess() {}

  /** By name, because Java 8 has no such class. */
  static boolean isDenial(RuntimeException thrown) {
    return "java.lang.IllegalCallerException".equals(thrown.getClass().getName());
  }

  /** What to throw in place of an exception from System.load. */
  static RuntimeException explained(RuntimeException thrown, String bundle, Class<?> caller) {
    if (isDenial(thrown)) {
      throw NativeBundleError.of(ErrorCode.LOAD_FAILED, bundle, explain(caller), thrown);
    }
    return thrown;
  }

  /** Names both modules that need access, so that one change of the command line is enough. */
  static String explain(Class<?> caller) {
    Set<String> modules = new LinkedHashSet<>();
    modules.add(moduleOf(NativeAccess.class));
    modules.add(moduleOf(caller));
    return "the JVM denies native access"
        + NativeBundleError.detail(
            "fix", "start it with --enable-native-access=" + String.join(",", modules));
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
}
