package org.nativebundle;

import java.io.File;
import java.util.Locale;
import java.util.Optional;

/** Has the JVM ask the open bundles before it loads a library. jni/hook.hpp says how. */
final class LoadLibraryHook {
  private static boolean tried;
  private static boolean installed;

  private LoadLibraryHook() {}

  /** Returns whether the caller's bundle will be asked. */
  static boolean start(Core core) {
    return isWanted(core) && install(core);
  }

  private static boolean isWanted(Core core) {
    String setting = core.options().hook();
    if (setting == null) {
      setting = Host.setting(null, "NATIVEBUNDLE_HOOK");
    }
    switch (setting == null ? "" : setting.toLowerCase(Locale.ROOT)) {
      case "off":
      case "false":
      case "0":
        return false;
      case "":
      case "on":
      case "true":
      case "1":
        return true;
      default:
        core.warn("nativebundle.hook is \"" + setting + "\", not on or off");
        return true;
    }
  }

  private static boolean install(Core core) {
    String missing;
    synchronized (LoadLibraryHook.class) {
      if (tried) {
        return installed;
      }
      tried = true;
      try {
        // Unless a class of the JDK is the caller, HotSpot prints a warning on the program's stdout
        // when one of the JDK's native methods is bound anew.
        Optional.of(Core.encode(javaLibrary())).ifPresent(core);
        installed = true;
        return true;
      } catch (UnsupportedOperationException e) {
        missing = e.getMessage();
      }
    }
    core.warn(
        "System.loadLibrary will not find bundled libraries, since this JVM ("
            + System.getProperty("java.vm.name") + " " + System.getProperty("java.version")
            + ") differs from those that are known"
            + NativeBundleError.detail("lacks", missing)
            + NativeBundleError.detail("fix", "give such a wrapper the path from bundle.find")
            + NativeBundleError.detail("silence", "-Dnativebundle.hook=off"));
    return false;
  }

  private static String javaLibrary() {
    String name = System.mapLibraryName("java");
    for (String folder : Core.jdkFolders()) {
      File file = new File(folder, name);
      if (file.exists()) {
        return file.getAbsolutePath();
      }
    }
    throw new UnsupportedOperationException(name);
  }
}
