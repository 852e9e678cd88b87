package org.nativebundle;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** One call of System.loadLibrary or System.load, for a file name that some open bundle has. */
final class LibraryRequest {
  private final String file;
  private final ClassLoader loader;
  private final StackTraceElement[] stack = new Throwable().getStackTrace();
  /** Where Runtime is on the stack, or the stack's length if traces are off. */
  private final int runtimeFrame;

  /** What each bundle had for the file when it was asked. A failed opening may close it since. */
  private final Map<OpenBundle, String[]> matches = new IdentityHashMap<>();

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
      if (opener != null && (byPath || (opener == loader) == own) && has(bundle)) {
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

  private boolean has(OpenBundle bundle) {
    String[] match = bundle.match(file);
    if (match != null) {
      matches.put(bundle, match);
    }
    return match != null;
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
      bundle.load(core, matches.get(bundle)[Core.MATCH_NAME], JniLoader.NONE);
    }
  }

  private String load(List<OpenBundle> bundles) {
    if (bundles.isEmpty()) {
      return null;
    }
    OpenBundle chosen = bundles.get(0);
    String[] match = matches.get(chosen);
    for (OpenBundle other : bundles.subList(1, bundles.size())) {
      String hash = matches.get(other)[Core.MATCH_SHA256];
      if (hash.isEmpty() || !hash.equals(match[Core.MATCH_SHA256])) {
        throw NativeBundleError.of(
            ErrorCode.AMBIGUOUS,
            chosen.name(),
            "System.loadLibrary asks for " + file + ", and bundle \"" + other.name()
                + "\" has a different library of that name"
                + NativeBundleError.detail("fix", "rename one, or use a class loader for each"),
            null);
      }
      if (other.hasGiven(matches.get(other)[Core.MATCH_NAME])) {
        chosen = other;
      }
    }
    return chosen.loadByName(core(chosen), matches.get(chosen)[Core.MATCH_NAME]);
  }

  /**
   * A loader that sees a bundle which another has opened gets a copy of its own, if this shim will
   * live as long as it does.
   */
  private List<OpenBundle> openOwnCopies(List<OpenBundle> others) {
    List<OpenBundle> copies = new ArrayList<>();
    OpenBundle outOfReach = null;
    ClassLoader shim = LibraryRequest.class.getClassLoader();
    boolean served = shim == null || descends(loader, shim);
    for (OpenBundle other : others) {
      if (served && loader.getResource(ResourceSource.manifestOf(other.name())) != null) {
        OpenBundle copy = OpenBundle.get(core(other), other.name(), false).openBundle();
        if (has(copy) && !copies.contains(copy)) {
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
          "System.loadLibrary asks for " + file + " from a class loader that is out of its reach"
              + NativeBundleError.detail("asked by", loader.toString())
              + NativeBundleError.detail("opened by", String.valueOf(outOfReach.loader()))
              + NativeBundleError.detail(
                  "fix", "put the bundle and nativebundle.jar on that loader's class path"),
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
