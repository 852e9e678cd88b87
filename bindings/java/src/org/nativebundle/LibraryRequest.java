package org.nativebundle;

import java.util.ArrayList;
import java.util.List;

/** One call of System.loadLibrary or System.load, for a file name that some open bundle has. */
final class LibraryRequest {
  private final String file;
  private final ClassLoader loader;
  private final StackTraceElement[] stack = new Throwable().getStackTrace();
  /** Where Runtime is on the stack, or the stack's length if traces are off. */
  private final int runtimeFrame;

  LibraryRequest(String file, ClassLoader loader) {
    this.file = file;
    this.loader = loader != null ? loader : ClassLoader.getSystemClassLoader();
    int frame = 0;
    while (frame < stack.length && !"java.lang.Runtime".equals(stack[frame].getClassName())) {
      frame++;
    }
    runtimeFrame = frame;
  }

  /**
   * Serves the request from the caller's own bundles, or else from those of other class loaders.
   *
   * @return the path of a library that the caller now has, or null to let the JVM go on
   */
  String answer(boolean own) {
    boolean byPath =
        runtimeFrame < stack.length && "load0".equals(stack[runtimeFrame].getMethodName());
    List<OpenBundle> bundles = new ArrayList<>();
    for (OpenBundle bundle : OpenBundle.all()) {
      ClassLoader opener = bundle.loader();
      if (opener != null && (byPath || (opener == loader) == own) && bundle.match(file) != null) {
        bundles.add(bundle);
      }
    }
    if (!byPath) {
      return load(own ? bundles : openOwnCopies(bundles));
    }
    if (own) {
      prepareForLoadByPath(bundles);
    }
    return null;
  }

  /**
   * System.load gets the file that it names. The JVM does not tell us which, so in case it is the
   * bundled one, that must find what it needs.
   */
  private void prepareForLoadByPath(List<OpenBundle> bundles) {
    List<OpenBundle> nearest = new ArrayList<>();
    for (ClassLoader next = loader; next != null && nearest.isEmpty(); next = next.getParent()) {
      for (OpenBundle bundle : bundles) {
        if (bundle.loader() == next) {
          nearest.add(bundle);
        }
      }
    }
    OpenBundle bundle = nearest.size() == 1 ? nearest.get(0) : null;
    Class<?> opener = bundle == null ? null : bundle.opener();
    if (opener != null) {
      Core core = new Core(opener, bundle.options());
      bundle.load(core, bundle.match(file)[Core.MATCH_NAME], JniLoader.NONE);
    }
  }

  private String load(List<OpenBundle> bundles) {
    if (bundles.isEmpty()) {
      return null;
    }
    OpenBundle chosen = bundles.get(0);
    String[] match = chosen.match(file);
    for (OpenBundle other : bundles.subList(1, bundles.size())) {
      String hash = other.match(file)[Core.MATCH_SHA256];
      if (hash.isEmpty() || !hash.equals(match[Core.MATCH_SHA256])) {
        throw NativeBundleError.of(
            ErrorCode.AMBIGUOUS,
            chosen.name(),
            "System.loadLibrary asks for " + file + ", and bundle \"" + other.name()
                + "\" has a different library of that name"
                + NativeBundleError.detail("fix", "rename one, or use a class loader for each"),
            null);
      }
      if (other.hasGiven(other.match(file)[Core.MATCH_NAME])) {
        chosen = other;
      }
    }
    return chosen.loadByName(core(chosen), chosen.match(file)[Core.MATCH_NAME]);
  }

  /** A loader that sees a bundle which another has opened gets a copy of its own. */
  private List<OpenBundle> openOwnCopies(List<OpenBundle> others) {
    List<OpenBundle> copies = new ArrayList<>();
    OpenBundle outOfReach = null;
    for (OpenBundle other : others) {
      if (loader.getResource(ResourceSource.manifestOf(other.name())) != null) {
        OpenBundle copy = OpenBundle.get(core(other), other.name(), false).openBundle();
        if (copy.match(file) != null && !copies.contains(copy)) {
          copies.add(copy);
        }
      } else if (descends(loader, other.loader()) || descends(other.loader(), loader)) {
        outOfReach = other;
      }
    }
    if (copies.isEmpty() && outOfReach != null) {
      throw NativeBundleError.of(
          ErrorCode.NO_BUNDLE,
          outOfReach.name(),
          "System.loadLibrary asks for " + file + " from a class loader that cannot see the bundle"
              + NativeBundleError.detail("asked by", loader.toString())
              + NativeBundleError.detail("opened by", String.valueOf(outOfReach.loader()))
              + NativeBundleError.detail("fix", "put the bundle beside the wrapper's classes"),
          null);
    }
    return copies;
  }

  private static boolean descends(ClassLoader child, ClassLoader ancestor) {
    for (ClassLoader next = child; next != null; next = next.getParent()) {
      if (next == ancestor) {
        return true;
      }
    }
    return false;
  }

  /** Acts for the caller, with the options that {@code bundle} was opened with. */
  private Core core(OpenBundle bundle) {
    Class<?> caller = callerOnStack();
    if (caller == null && bundle.loader() == loader) {
      caller = bundle.opener();
    }
    if (caller == null) {
      throw NativeBundleError.of(
          ErrorCode.LOAD_FAILED,
          bundle.name(),
          "cannot tell which class of " + loader + " asks for " + file
              + NativeBundleError.detail("fix", "open the bundle from a class of that loader"),
          null);
    }
    return new Core(caller, bundle.options());
  }

  /** A trace leaves out the classes of method references, so this may find nothing. */
  private Class<?> callerOnStack() {
    for (int frame = runtimeFrame; frame < stack.length; frame++) {
      String name = stack[frame].getClassName();
      Class<?> type = name.startsWith("java.") ? null : JniLoader.classOf(loader, name);
      if (type != null && type.getClassLoader() == loader) {
        return type;
      }
    }
    return null;
  }
}
