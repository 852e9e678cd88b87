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

/** An immutable record of what a bundle chose, unpacked and loaded, and how long that took. */
public final class LoadReport {
  private final String variant;
  private final boolean cached;
  private final boolean overridden;
  private final boolean inMemory;
  private final Map<Stage, Duration> timings = new EnumMap<>(Stage.class);
  private final Map<String, String> passedOver = new LinkedHashMap<>();
  private final List<File> files = new ArrayList<>();

  /** Reads the fields that jni/natives.cpp writes. */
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
    while (fields.hasNext()) {
      files.add(new File(fields));
    }
  }

  /** {@return the name of the variant that was chosen} */
  public String variant() {
    return variant;
  }

  /** {@return each preferred variant that this machine cannot use, in order, with the reason} */
  public Map<String, String> passedOver() {
    return Collections.unmodifiableMap(passedOver);
  }

  /** {@return the variant's files, in load order} */
  public List<File> files() {
    return Collections.unmodifiableList(files);
  }

  /** {@return the wall time of every stage} */
  public Map<Stage, Duration> timings() {
    return Collections.unmodifiableMap(timings);
  }

  /** {@return whether the bundle's directory is in the cache, and not a private one} */
  public boolean cached() {
    return cached;
  }

  /** {@return whether the files come, unchecked, from an {@link Options#withOverride override}} */
  public boolean overridden() {
    return overridden;
  }

  /** {@return whether the libraries are in memory} If so, their paths are links to that memory. */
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

  /** A timed stage of opening and loading a bundle. */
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
    /** A main library, which {@link NativeBundle#load()} loads. */
    ENTRY,
    /** A library that is bundled because another one imports it. */
    DEPENDENCY,
    /** A library that is loaded only when something asks for it. */
    PLUGIN,
    /** A file that is unpacked but never loaded. */
    DATA
  }

  /** One file of the variant. An on-demand file exists only after a find or a load. */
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

    /** {@return the file's path relative to the directory, with forward slashes} */
    public String name() {
      return name;
    }

    /** {@return the file's absolute path} */
    public Path path() {
      return Paths.get(path);
    }

    /** {@return the file's SHA-256 in hex, or an empty string if the bundle is overridden} */
    public String sha256() {
      return sha256;
    }

    /** {@return the file's size in bytes} */
    public long size() {
      return size;
    }

    /** {@return why the file is in the bundle} */
    public Role role() {
      return role;
    }

    /** {@return whether the file is a JNI library} */
    public boolean jni() {
      return jni;
    }

    /** {@return whether the file had been loaded through this bundle when the report was made} */
    public boolean loaded() {
      return loaded;
    }

    @Override
    public String toString() {
      return name + " (" + lower(role) + ", " + size + " bytes" + (loaded ? ", loaded)" : ")");
    }
  }
}
