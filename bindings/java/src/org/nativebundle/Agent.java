package org.nativebundle;

import java.io.File;
import java.io.IOException;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * A Java agent that loads bundles for an application whose code cannot be changed: {@code
 * -javaagent:nativebundle.jar=z3,/opt/app/hdf5.jar}.
 *
 * <p>Each item is the name of a bundle on the class path, or the path of a bundle's JAR. If a JNI
 * library has a {@code JNI_OnLoad}, or its classes are not on the class path, the agent registers
 * it with the JVM only when the application asks for it, as by {@code System.loadLibrary}.
 */
public final class Agent {
  private Agent() {}

  /**
   * Called by the JVM before {@code main}. On a failure it prints why, and exits with status 1.
   *
   * @param items the bundles, with commas between them
   */
  public static void premain(String items) {
    try {
      for (String item : (items == null ? "" : items).split(",", -1)) {
        load(item.trim());
      }
    } catch (NativeBundleError e) {
      // If premain threw, the JVM would abort and dump core.
      System.err.println("nativebundle: " + e.getMessage());
      System.exit(1);
    } catch (LinkageError e) {
      // The JVM appends the agent's JAR to the class path, so another release may shadow it.
      System.err.println(
          "nativebundle: the agent cannot start: " + e
              + "\n  cause: the class path may have another release of nativebundle.jar"
              + "\n  agent: " + Agent.class.getResource("Agent.class")
              + "\n  shim: " + Agent.class.getResource("NativeBundle.class")
              + "\n  fix: put the agent's JAR first on the class path, or use one release");
      System.exit(1);
    }
  }

  private static void load(String item) {
    if (item.isEmpty()) {
      throw new NativeBundleError(
          ErrorCode.INVALID_ARGUMENT,
          "the agent needs the name or the JAR of each bundle"
              + NativeBundleError.detail("fix", "-javaagent:nativebundle.jar=NAME,path/to/b.jar"),
          null);
    }
    Core core = new Core(Agent.class, Options.defaults());
    core.options.fromAgent = true;
    Set<String> names = Collections.singleton(item);
    File jar = new File(item);
    if (jar.getParent() != null || item.endsWith(".jar") || item.endsWith(".nbundle")) {
      names = bundlesIn(jar);
      Bootstrap.start(core, item);
      core.addToClassPath(core.sourceLoader(), jar.getAbsolutePath());
    }
    for (String name : names) {
      OpenBundle bundle = OpenBundle.get(core, name, false).openBundle();
      // Without the hook, System.loadLibrary never reaches the bundle, so we must register all the
      // entries with the JVM now.
      bundle.load(core, null, !bundle.isServedByHook());
      for (String entry : core.passiveEntries(bundle.handle)) {
        String[] classes = core.classesOf(bundle.handle, entry, false);
        if (classes.length == 0
            || RelocationCheck.binds(core, bundle.handle, entry, classes, core.sourceLoader())) {
          bundle.load(core, entry, true);
        }
      }
    }
  }

  private static Set<String> bundlesIn(File jar) {
    Set<String> names = new TreeSet<>();
    try (ZipFile zip = new ZipFile(jar)) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        String name = entry.getName();
        if (name.startsWith(ResourceSource.ROOT) && name.endsWith("/" + ResourceSource.MANIFEST)) {
          names.add(name.substring(ResourceSource.ROOT.length()).split("/")[0]);
        }
      }
    } catch (IOException e) {
      throw NativeBundleError.of(ErrorCode.NO_BUNDLE, jar.getPath(), e, "cannot read it: " + e);
    }
    if (names.isEmpty()) {
      throw NativeBundleError.of(ErrorCode.NO_BUNDLE, jar.getPath(), "it holds no bundle");
    }
    return names;
  }
}
