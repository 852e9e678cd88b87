package org.nativebundle;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** One question from the JDK about a file name that some open bundle has. */
final class LibraryRequest {
  private final String file;
  private final ClassLoader loader;
  private final StackTraceElement[] stack = currentStack();
  /** Where Runtime is on the stack, or the stack's length if it is not there. */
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

  private static StackTraceElement[] currentStack() {
    StackTraceElement[] stack = new Throwable().getStackTrace();
    if (stack.length > 0) {
      return stack;
    }
    try {
      // Under -XX:-StackTraceInThrowable, a dump still has it, unless the thread is virtual.
      return Thread.getAllStackTraces().getOrDefault(Thread.currentThread(), stack);
    } catch (SecurityException e) {
      return stack;
    }
  }

  /**
   * Serves the request from the caller's own bundles, or else from those of other class loaders.
   *
   * @return the path of a library that the caller now has, or null to let the JVM go on
   */
  String answer(boolean own) {
    String call = runtimeFrame < stack.length ? stack[runtimeFrame].getMethodName() : "";
    if ("load0".equals(call)) {
      return null; // System.load gets the file that it names
    }
    List<OpenBundle> bundles = new ArrayList<>();
    for (OpenBundle bundle : OpenBundle.all()) {
      ClassLoader opener = bundle.loader();
      if (opener != null && (opener == loader) == own && has(bundle)) {
        bundles.add(bundle);
      }
    }
    if ("loadLibrary0".equals(call)) {
      return load(mostExact(own ? bundles : openOwnCopies(bundles)));
    }
    if (!bundles.isEmpty()) {
      new Core(LibraryRequest.class, bundles.get(0).options())
          .warn(
              "the stack does not show how " + file + " is asked for, so it will not come from"
                  + " bundle \"" + bundles.get(0).name() + "\"");
    }
    return null;
  }

  private List<OpenBundle> mostExact(List<OpenBundle> bundles) {
    List<OpenBundle> exact = new ArrayList<>();
    for (OpenBundle bundle : bundles) {
      if ("1".equals(matches.get(bundle)[Core.MATCH_EXACT])) {
        exact.add(bundle);
      }
    }
    return exact.isEmpty() ? bundles : exact;
  }

  private boolean has(OpenBundle bundle) {
    String[] match = bundle.match(file);
    if (match != null) {
      matches.put(bundle, match);
    }
    return match != null;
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
   * live as long as it does. Every loader gets one of the agent's bundles.
   */
  private List<OpenBundle> openOwnCopies(List<OpenBundle> others) {
    List<OpenBundle> copies = new ArrayList<>();
    OpenBundle outOfReach = null;
    ClassLoader shim = LibraryRequest.class.getClassLoader();
    boolean served = shim == null || descends(loader, shim);
    for (OpenBundle other : others) {
      Options options = other.options();
      List<String> seen = manifests(loader, other.name());
      if (options.isOfAgent() || served && !seen.isEmpty()) {
        if (!seen.isEmpty() && !seen.equals(manifests(other.loader(), other.name()))) {
          options = options.forAnotherBundle();
        }
        Core core = new Core(caller(other), options);
        OpenBundle copy = OpenBundle.get(core, other.name(), false).openBundle();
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

  /** Where a loader finds a bundle of that name. */
  private static List<String> manifests(ClassLoader loader, String bundle) {
    List<String> places = new ArrayList<>();
    if (loader == null) {
      return places; // it has just been collected
    }
    String manifest = ResourceSource.manifestOf(bundle);
    try {
      for (Object url : Collections.list(loader.getResources(manifest))) {
        places.add(url.toString());
      }
    } catch (IOException e) {
      throw NativeBundleError.of(ErrorCode.IO, bundle, "cannot read " + manifest + ": " + e, e);
    }
    Object only = places.isEmpty() ? loader.getResource(manifest) : null;
    return only == null ? places : Collections.singletonList(only.toString());
  }

  static boolean descends(ClassLoader child, ClassLoader ancestor) {
    for (ClassLoader next = child; next != null; next = next.getParent()) {
      if (next == ancestor) {
        return true;
      }
    }
    return false;
  }

  /** Acts for the caller, with the options that {@code bundle} was opened with. */
  private Core core(OpenBundle bundle) {
    return new Core(caller(bundle), bundle.options());
  }

  private Class<?> caller(OpenBundle bundle) {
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
    return caller;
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
