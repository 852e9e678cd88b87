package org.nativebundle;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * How to open a bundle. Instances are immutable: each {@code with} method returns a changed copy.
 *
 * <p>A setting that you do not make here comes from its system property, such as {@code
 * nativebundle.cache}, or else from its environment variable, such as {@code NATIVEBUNDLE_CACHE}.
 * An empty {@code tmpdir}, {@code cache}, {@code variant} or {@code override} turns that setting
 * off, even if the property or the variable is set.
 */
public final class Options {
  private static final String[] SETTINGS_OF_CORE = {
    "tmpdir", "cache", "cache_check", "memory", "variant", "override", "log"
  };

  String version;
  LogSink logSink;
  String[] trustedKeys;
  boolean refuseSystemCopies;
  /** Set by {@link Agent}, whose bundles come from the class path and serve every class loader. */
  boolean fromAgent;
  private final Map<String, String> values = new HashMap<>();
  private List<String> systemSearch = new ArrayList<>();

  private Options() {}

  /** {@return options with no setting made} */
  public static Options defaults() {
    return new Options();
  }

  /**
   * Refuses any other version of the bundle, and picks this one if the class loader sees several.
   *
   * @param expected the version, as given to {@code nbpack build --version}
   * @return the changed copy
   */
  public Options withVersion(String expected) {
    Options copy = copy();
    copy.version = Objects.requireNonNull(expected, "expected");
    return copy;
  }

  /**
   * Unpacks under this folder instead of the usual temp folders: {@code nativebundle.tmpdir}.
   *
   * @param root an existing folder
   * @return the changed copy
   */
  public Options withTmpdir(Path root) {
    return with("tmpdir", root.toString());
  }

  /**
   * Keeps the files in a folder from run to run: {@code nativebundle.cache}.
   *
   * @param folder a folder that only this user or root can write to; it is created if missing
   * @return the changed copy
   */
  public Options withCache(Path folder) {
    return with("cache", folder.toString());
  }

  /**
   * Says how files that are already in the cache are checked: {@code nativebundle.cache_check}.
   *
   * @param check the default is {@link CacheCheck#HASH}
   * @return the changed copy
   */
  public Options withCacheCheck(CacheCheck check) {
    return with("cache_check", check.name());
  }

  /**
   * Says when libraries are loaded from memory, on Linux: {@code nativebundle.memory}.
   *
   * @param mode by default, bundled libraries are loaded from files
   * @return the changed copy
   */
  public Options withMemory(MemoryMode mode) {
    return with("memory", mode.name());
  }

  /**
   * Forces a variant: {@code nativebundle.variant}.
   *
   * @param forced a variant's name, such as {@code cpu}, or {@code speech=cpu} for one bundle
   * @return the changed copy
   */
  public Options withVariant(String forced) {
    return with("variant", forced);
  }

  /**
   * Takes a bundle's files from a folder, unchecked: {@code nativebundle.override}.
   *
   * @param overrides comma-separated bundles and folders, such as {@code speech=/src/build}
   * @return the changed copy
   */
  public Options withOverride(String overrides) {
    return with("override", overrides);
  }

  /**
   * Says whether {@code System.loadLibrary}, JNA and FFM find the bundle's libraries: {@code
   * nativebundle.hook}.
   *
   * @param on false to leave their searches unchanged; the default is true
   * @return the changed copy
   */
  public Options withHook(boolean on) {
    return with("hook", String.valueOf(on));
  }

  /**
   * Sets how much to log: {@code nativebundle.log}.
   *
   * @param level the least important level to log
   * @return the changed copy
   */
  public Options withLog(LogLevel level) {
    return with("log", level.name());
  }

  /**
   * Sends the log to the application, in place of standard error.
   *
   * @param sink receives the messages at or above the level of {@link #withLog}
   * @return the changed copy
   */
  public Options withLogSink(LogSink sink) {
    return loggingTo(Objects.requireNonNull(sink, "sink"));
  }

  /**
   * Names more folders in which to look for the system libraries that the bundle needs.
   *
   * @param folders the folders, in order; they replace those of an earlier call
   * @return the changed copy
   */
  public Options withSystemSearch(Path... folders) {
    Options copy = copy();
    copy.systemSearch = new ArrayList<>();
    for (Path folder : folders) {
      copy.systemSearch.add(folder.toAbsolutePath().toString());
    }
    return copy;
  }

  /**
   * Refuses a bundle that none of these keys has signed, with {@link ErrorCode#UNTRUSTED}. It
   * implies {@link #withRefuseSystemCopies}. If you pass no keys, opening fails.
   *
   * @param keys Ed25519 public keys, as PEM text; they replace those of an earlier call
   * @return the changed copy
   */
  public Options withTrustedKeys(String... keys) {
    Options copy = copy();
    copy.trustedKeys = keys.clone();
    for (String key : copy.trustedKeys) {
      Objects.requireNonNull(key, "key");
    }
    return copy;
  }

  /**
   * Says what happens when the program or {@code LD_PRELOAD} overrides a bundled symbol.
   *
   * @param refuse true to fail with {@link ErrorCode#CLASH}; the default is to allow it
   * @return the changed copy
   */
  public Options withRefuseSystemCopies(boolean refuse) {
    Options copy = copy();
    copy.refuseSystemCopies = refuse;
    return copy;
  }

  Options with(String name, String text) {
    Options copy = copy();
    copy.values.put(name, Objects.requireNonNull(text, name));
    return copy;
  }

  Options loggingTo(LogSink sink) {
    Options copy = copy();
    copy.logSink = sink;
    return copy;
  }

  /** Returns a copy without the choices that may not fit another bundle of the same name. */
  Options forAnotherBundle() {
    Options copy = copy();
    copy.version = null;
    copy.values.remove("variant");
    copy.values.remove("override");
    copy.fromAgent = false;
    return copy;
  }

  private Options copy() {
    Options copy = new Options();
    copy.version = version;
    copy.logSink = logSink;
    copy.trustedKeys = trustedKeys;
    copy.refuseSystemCopies = refuseSystemCopies;
    copy.fromAgent = fromAgent;
    copy.values.putAll(values);
    copy.systemSearch = systemSearch;
    return copy;
  }

  List<String> systemSearch() {
    return new ArrayList<>(systemSearch);
  }

  /**
   * Returns the settings from these options and from system properties, as "name=value". The core
   * reads the environment itself.
   */
  String[] settings() {
    List<String> settings = new ArrayList<>();
    for (String name : SETTINGS_OF_CORE) {
      if (explicitSetting(name) != null) {
        settings.add("nativebundle." + name + "=" + explicitSetting(name));
      }
    }
    return settings.toArray(new String[0]);
  }

  /** Returns a setting from these options, a property or the environment, or null if it is off. */
  String setting(String name) {
    String text = explicitSetting(name);
    if (text == null) {
      return Host.variable("NATIVEBUNDLE_".concat(name.toUpperCase(Locale.ROOT)));
    }
    return text.isEmpty() ? null : text;
  }

  /** Returns a setting from these options or from a system property, or else null. */
  String explicitSetting(String name) {
    String text = values.get(name);
    return text != null ? text : System.getProperty("nativebundle.".concat(name));
  }
}
