package org.nativebundle;

import java.io.File;
import java.io.IOException;

/** The JDK is about to open a library file, and some open bundle has one of that name. */
final class FileRequest {
  private FileRequest() {}

  /**
   * If the file is in one of the caller's own bundles, or else in one of another class loader,
   * loads what it needs. Any other file is left alone.
   *
   * @return whether it is such a file
   */
  static boolean prepare(File file, ClassLoader caller, boolean own) {
    ClassLoader loader = caller != null ? caller : ClassLoader.getSystemClassLoader();
    for (OpenBundle bundle : OpenBundle.all()) {
      String[] match = (bundle.loader() == loader) == own ? bundle.match(file.getName()) : null;
      boolean inside = match != null && isAt(match[Core.MATCH_PATH], file);
      Class<?> opener = inside ? bundle.opener() : null;
      if (opener == null) {
        continue;
      }
      // A path that is not declared was handed over on purpose.
      if (!own && "1".equals(match[Core.MATCH_DECLARES]) && hasItsOwn(loader, bundle)) {
        throw NativeBundleError.of(
            ErrorCode.CLASH,
            bundle.name(),
            "System.load asks for " + file + ", which is another class loader's copy"
                + NativeBundleError.detail("asked by", loader.toString())
                + NativeBundleError.detail("opened by", String.valueOf(bundle.loader()))
                + NativeBundleError.detail("cause", "what a bundle declares is the whole JVM's")
                + NativeBundleError.detail("fix", "call preload just before the wrapper loads"),
            null);
      }
      bundle.load(new Core(opener, bundle.options()), match[Core.MATCH_NAME], JniLoader.NONE);
      return true;
    }
    return false;
  }

  private static boolean isAt(String bundled, File file) {
    try {
      return !bundled.isEmpty()
          && new File(bundled).getCanonicalFile().equals(file.getCanonicalFile());
    } catch (IOException e) {
      return false;
    }
  }

  /** Whether a loader has a bundle of that name itself, perhaps through another shim. */
  private static boolean hasItsOwn(ClassLoader loader, OpenBundle other) {
    for (OpenBundle bundle : OpenBundle.all()) {
      if (bundle.loader() == loader && bundle.name().equals(other.name())) {
        return true;
      }
    }
    return !LibraryRequest.descends(loader, other.loader())
        && loader.getResource(ResourceSource.manifestOf(other.name())) != null;
  }
}
