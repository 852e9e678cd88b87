package org.nativebundle;

import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What a bundle chose, unpacked and loaded, and how long that took. It is immutable. */
public final class LoadReport {
  private final String variant;
  private final boolean cached;
  private final boolean overridden;
  private final boolean inMemory;
  private final Map<Stage, Duration> timings = new EnumMap<>(Stage.class);
  private final Map<String, String> passedOver = new LinkedHashMap<>();
  private final List<File> files = new ArrayList<>();

  /** Reads the fields that jni/fields.cpp writes. */
  LoadReport(String[] info, String[] report) {
    variant = info[Core.INFO_VARIANT];
    cached = "1".equals(info[Core.INFO_CACHED]);
    overridden = "1".equals(info[Core.INFO_OVERRIDDEN]);
    inMemory = "1".equals(info[Core.INFO_IN_MEMORY]);
    Iterator<String> fields = Arrays.asList(report).iterator();
    for (Stage stage : Stage.values()) {
      timings.put(stage, Duration.ofNanos(Long.parseLong(fields.next())));
    }
    for (int left = Integer.parseInt(fields.next()); left > 0; left--) {
      passedOver.put(fields.next(), fields.next());
    }
    for (int left = Integer.parseInt(fields.next()); left > 0; left--) {
      files.add(new File(fields));
    }
  }

  /**
   * Returns the variant that was chosen.
   *
   * @return its name
   */
  public String variant() {
    return variant;
  }

  /**
   * Returns the variants that were preferred but not used.
   *
   * @return each one's name and the reason, in order of preference
   */
  public Map<String, String> passedOver() {
    return Collections.unmodifiableMap(passedOver);
  }

  /**
   * Returns the variant's files.
   *
   * @return the files, in load order
   */
  public List<File> files() {
    return Collections.unmodifiableList(files);
  }

  /**
   * Returns where the time went.
   *
   * @return the wall time of every stage
   */
  public Map<Stage, Duration> timings() {
    return Collections.unmodifiableMap(timings);
  }

  /**
   * Tells whether the bundle's directory is in the cache.
   *
   * @return false for a private directory
   */
  public boolean cached() {
    return cached;
  }

  /**
   * Returns whether the files come, unchecked, from the folder that an override names.
   *
   * @return true if so; each file's hash is then empty
   */
  public boolean overridden() {
    return overridden;
  }

  /**
   * Returns whether the libraries are in memory.
   *
   * @return true if so; their paths then only lead there
   */
  public boolean inMemory() {
    return inMemory;
  }

  /** Returns the report as lines of text, for people. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder("variant " + variant + (cached ? ", cached" : ""));
    text.append(overridden ? ", overridden" : "").append(inMemory ? ", in memory" : "");
    for (Map.Entry<String, String> other : passedOver.entrySet()) {
      text.append("\n  passed over ").append(other.getKey()).append(": ").append(other.getValue());
    }
    for (File file : files) {
      text.append("\n  ").append(file);
    }
    for (Map.Entry<Stage, Duration> timing : timings.entrySet()) {
      double millis = timing.getValue().toNanos() / 1e6;
      text.append(String.format(Locale.ROOT, "\n  %s: %.1f ms", lower(timing.getKey()), millis));
    }
    return text.toString();
  }

  private static String lower(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  /** A part of the work. */
  public enum Stage {
    /** Finding, checking and parsing the manifest. */
    MANIFEST,
    /** Choosing the variant. */
    CHOOSE,
    /** Unpacking and hashing, or hashing the cache. */
    UNPACK,
    /** All loads so far. */
    LOAD
  }

  /** Why a file is in the bundle. */
  public enum Role {
    /** A library that a plain load loads. */
    ENTRY,
    /** A library that is there because another needs it. */
    DEPENDENCY,
    /** A library that waits to be asked for. */
    PLUGIN,
    /** A file that is only unpacked. */
    DATA
  }

  /** One unpacked file. */
  public static final class File {
    private final String name;
    private final String path;
    private final String sha256;
    private final long size;
    private final Role role;
    private final boolean jni;
    private final boolean loaded;

    File(Iterator<String> fields) {
      name = fields.next();
      path = fields.next();
      sha256 = fields.next();
      size = Long.parseLong(fields.next());
      role = Role.values()[Integer.parseInt(fields.next())];
      jni = "1".equals(fields.next());
      loaded = "1".equals(fields.next());
    }

    /**
     * Returns the file's name.
     *
     * @return a path relative to the directory, with forward slashes
     */
    public String name() {
      return name;
    }

    /**
     * Returns where the file is.
     *
     * @return an absolute path
     */
    public Path path() {
      return Paths.get(path);
    }

    /**
     * Returns the hash of the file's content.
     *
     * @return its SHA-256, in hexadecimal
     */
    public String sha256() {
      return sha256;
    }

    /**
     * Returns the file's size.
     *
     * @return a count of bytes
     */
    public long size() {
      return size;
    }

    /**
     * Returns why the file is in the bundle.
     *
     * @return its role
     */
    public Role role() {
      return role;
    }

    /**
     * Tells whether the file is a JNI library.
     *
     * @return true if the JVM is the one to load it
     */
    public boolean jni() {
      return jni;
    }

    /**
     * Tells whether the file was loaded through this bundle.
     *
     * @return the state when the report was made
     */
    public boolean loaded() {
      return loaded;
    }

    @Override
    public String toString() {
      return name + " (" + lower(role) + ", " + size + " bytes" + (loaded ? ", loaded)" : ")");
    }
  }
}
