package org.nativebundle;

import java.io.File;

/**
 * Decides whether a bundle may open on a JVM that lacks the methods which the hook replaces. A
 * request for a bundled library then goes to the JDK's own search. That fails with an error of its
 * own, unless it finds an installed copy, which would run in place of the bundled one.
 */
final class MissingHook {
  private static final String FIX = "give such a wrapper the path from bundle.find";

  private MissingHook() {}

  static void refuseOrWarn(Core core, long handle, String bundle, String failure) {
    for (String folder : System.getProperty("java.library.path", "").split(File.pathSeparator)) {
      File[] files = new File(folder).getAbsoluteFile().listFiles();
      for (File file : files == null ? new File[0] : files) {
        if (isInstalledCopy(core, handle, file)) {
          throw NativeBundleError.of(
              ErrorCode.CLASH, bundle, failure,
              "installed", file + " would be loaded instead",
              "fix", "take its folder off java.library.path",
              "or", FIX + ", and set -Dnativebundle.hook=off");
        }
      }
    }
    warn(core, failure);
  }

  static void warn(Core core, String failure) {
    core.warn(failure + NativeBundleError.detail("fix", FIX)
        + NativeBundleError.detail("silence", "-Dnativebundle.hook=off"));
  }

  /** Returns whether the hook would answer a request for that file's name with another file. */
  private static boolean isInstalledCopy(Core core, long handle, File file) {
    String suffix = System.mapLibraryName("").replace("lib.", ".");
    String[] fields = file.getName().endsWith(suffix) ? core.match(handle, file.getName()) : null;
    return fields != null && new Match(null, handle, core, fields).rank > 0
        && core.match(handle, file.getPath()) == null;
  }
}
