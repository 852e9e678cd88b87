package org.nativebundle;

import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Objects;

/**
 * A bundle of native libraries, unpacked and checked for one class loader.
 *
 * <pre>{@code
 * static {
 *   NativeBundle.load(MethodHandles.lookup(), "calc");
 * }
 * }</pre>
 *
 * <p>The lookup identifies the calling class. The bundle is read from that class's loader, and its
 * JNI libraries implement the native methods of that loader's classes. A class loader opens each
 * bundle once. Later calls return the same bundle, and ignore all options that do not ask for a
 * check. A private directory is removed when the loader has been garbage-collected, or at
 * exit. An instance of this class keeps its loader alive.
 *
 * <p>Once a bundle is open, {@code System.loadLibrary}, JNA and FFM get its libraries from it. So
 * if third-party Java code loads the library itself, you only need to call {@link #open} first.
 *
 * <p>All methods are thread-safe. They fail with {@link NativeBundleError}, and can be tried again.
 */
public final class NativeBundle {
  private final Core core;
  private final OpenBundle bundle;

  NativeBundle(Core core, OpenBundle bundle) {
    this.core = core;
    this.bundle = bundle;
  }

  /**
   * Opens a bundle and loads its entries (its main libraries) with their dependencies.
   *
   * @param caller {@code MethodHandles.lookup()}, called in the class with the native methods
   * @param name the bundle's name
   * @return the bundle
   */
  public static NativeBundle load(MethodHandles.Lookup caller, String name) {
    return load(classOf(caller, name), name);
  }

  /**
   * Opens a bundle with options, and loads its entries with their dependencies.
   *
   * @param caller {@code MethodHandles.lookup()}, called in the class with the native methods
   * @param name the bundle's name
   * @param options how to open it, if it is not open yet
   * @return the bundle
   */
  public static NativeBundle load(MethodHandles.Lookup caller, String name, Options options) {
    return load(classOf(caller, name), name, options);
  }

  /**
   * Opens a bundle and loads its entries. Use this where there is no usable lookup, as in Groovy.
   *
   * @param caller the class with the native methods
   * @param name the bundle's name
   * @return the bundle
   */
  public static NativeBundle load(Class<?> caller, String name) {
    return load(caller, name, Options.defaults());
  }

  /**
   * Opens a bundle with options and loads its entries, for code that has no lookup.
   *
   * @param caller the class with the native methods
   * @param name the bundle's name
   * @param options how to open it, if it is not open yet
   * @return the bundle
   */
  public static NativeBundle load(Class<?> caller, String name, Options options) {
    return get(caller, name, options, true);
  }

  /**
   * Unpacks and checks a bundle, except for on-demand files, but loads none of its libraries.
   *
   * @param caller {@code MethodHandles.lookup()}, called in the class with the native methods
   * @param name the bundle's name
   * @return the bundle
   */
  public static NativeBundle open(MethodHandles.Lookup caller, String name) {
    return open(classOf(caller, name), name);
  }

  /**
   * Unpacks and checks a bundle with options, except for on-demand files, but loads no library.
   *
   * @param caller {@code MethodHandles.lookup()}, called in the class with the native methods
   * @param name the bundle's name
   * @param options how to open it, if it is not open yet
   * @return the bundle
   */
  public static NativeBundle open(MethodHandles.Lookup caller, String name, Options options) {
    return open(classOf(caller, name), name, options);
  }

  /**
   * Unpacks a bundle and loads nothing. Use this where there is no usable lookup, as in Groovy.
   *
   * @param caller the class with the native methods
   * @param name the bundle's name
   * @return the bundle
   */
  public static NativeBundle open(Class<?> caller, String name) {
    return open(caller, name, Options.defaults());
  }

  /**
   * Unpacks a bundle with options and loads nothing, for code that has no lookup.
   *
   * @param caller the class with the native methods
   * @param name the bundle's name
   * @param options how to open it, if it is not open yet
   * @return the bundle
   */
  public static NativeBundle open(Class<?> caller, String name, Options options) {
    return get(caller, name, options, false);
  }

  private static Class<?> classOf(MethodHandles.Lookup caller, String name) {
    if ((caller.lookupModes() & MethodHandles.Lookup.PRIVATE) == 0) {
      throw NativeBundleError.of(
          ErrorCode.INVALID_ARGUMENT, name, "the lookup " + caller + " cannot act for its class",
          "fix", "pass MethodHandles.lookup() as it is, or pass your class");
    }
    return caller.lookupClass();
  }

  private static NativeBundle get(Class<?> caller, String name, Options options, boolean load) {
    Objects.requireNonNull(caller, "caller");
    Objects.requireNonNull(name, "name");
    Objects.requireNonNull(options, "options");
    try {
      return OpenBundle.get(new Core(caller, options), name, load);
    } catch (RuntimeException e) {
      throw ErrorHints.explained(e, name, caller);
    }
  }

  /** Loads the entries with their dependencies. Loading them again does nothing. */
  public void load() {
    bundle.load(core, null, true);
  }

  /**
   * Loads the entries and their dependencies into the process, without telling the JVM. No {@code
   * JNI_OnLoad} runs and no native method is bound until Java code loads the library itself.
   */
  public void preload() {
    bundle.load(core, null, false);
  }

  /**
   * Loads one library with its dependencies. Loading it again does nothing.
   *
   * @param library the library's exact file name, its name without {@code lib}, {@code .dll},
   *     {@code .so[.N]} or {@code .dylib}, or an alias; these are tried in that order
   */
  public void load(String library) {
    bundle.load(core, Objects.requireNonNull(library, "library"), true);
  }

  /**
   * Finds a file, and unpacks it if it is an on-demand file or has vanished. It loads nothing.
   *
   * @param file a data file's name, or a library's name as {@link #load(String)} takes it
   * @return its absolute path
   */
  public Path find(String file) {
    return Paths.get(core.find(bundle.handle, Objects.requireNonNull(file, "file")));
  }

  /** {@return the absolute path of the folder where the files are} */
  public Path directory() {
    return Paths.get(info(Core.INFO_DIRECTORY));
  }

  /** {@return the name that the bundle was opened by} */
  public String name() {
    return bundle.name;
  }

  /** {@return the version that the bundle was packed with, or an empty string} */
  public String version() {
    return info(Core.INFO_VERSION);
  }

  /** {@return this process's platform, such as linux-x64} */
  public String platform() {
    return info(Core.INFO_PLATFORM);
  }

  /** {@return the name of the variant that was chosen} */
  public String variant() {
    return info(Core.INFO_VARIANT);
  }

  /** {@return what has been chosen, unpacked and loaded so far} */
  public LoadReport report() {
    long handle = bundle.handle;
    return new LoadReport(core.info(handle), core.report(handle));
  }

  @Override
  public String toString() {
    return name() + " (" + platform() + ", " + variant() + ") in " + info(Core.INFO_DIRECTORY);
  }

  OpenBundle openBundle() {
    return bundle;
  }

  private String info(int field) {
    return core.info(bundle.handle)[field];
  }
}
