package org.nativebundle.build;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * A JAR that holds one platform's part of a bundle. It is an explicit module, as jlink requires. In
 * OSGi it is a fragment of the main JAR, so that the main JAR's class loader sees its files.
 */
public final class PlatformJar {
  /** Splits any text into the three numbers and the qualifier of an OSGi version. */
  private static final Pattern VERSION =
      Pattern.compile("(\\d{1,9})?(?:\\.(\\d{1,9}))?(?:\\.(\\d{1,9}))?[.-]?(.*)", Pattern.DOTALL);

  private final String platform;
  private final String module;
  private final Manifest manifest = new Manifest();

  /**
   * Describes the JAR.
   *
   * @param artifact the main JAR's name, without its version
   * @param platform a name such as linux-x64
   * @param host the main JAR's Bundle-SymbolicName
   * @param version the main JAR's version
   * @param creator the value of Created-By
   */
  public PlatformJar(
      String artifact, String platform, String host, String version, String creator) {
    this.platform = platform;
    module = ModuleInfo.validName(artifact + "." + platform);
    Matcher parts = VERSION.matcher(version);
    parts.matches();
    String series = number(parts, 1) + "." + number(parts, 2) + ".";
    String release = series + number(parts, 3);
    String nextRelease = series + (number(parts, 3) + 1);
    String qualifier = parts.group(4).replaceAll("[^\\w-]", "_");

    Attributes headers = manifest.getMainAttributes();
    headers.putValue("Manifest-Version", "1.0");
    headers.putValue("Created-By", creator);
    headers.putValue("Bundle-ManifestVersion", "2");
    headers.putValue("Bundle-SymbolicName", host + "." + platform);
    headers.putValue("Bundle-Version", qualifier.isEmpty() ? release : release + "." + qualifier);
    // This is a range because bnd gives a snapshot of the main JAR a time stamp as its qualifier.
    headers.putValue(
        "Fragment-Host", host + ";bundle-version=\"[" + release + "," + nextRelease + ")\"");
  }

  /** Returns globs for the files of one platform, relative to a bundle's folder. */
  public static List<String> globs(String platform) {
    return Arrays.asList(
        "META-INF/nativebundle/*/" + platform + "/**",
        "META-INF/licenses/*/" + platform + "/**",
        Cores.PLACE + "core-" + platform + "-????????/**");
  }

  /** Returns the main section of a JAR's manifest, which is empty if the JAR has none. */
  public static Attributes headersOf(Path jar) throws IOException {
    try (JarFile file = new JarFile(jar.toFile(), false)) {
      Manifest found = file.getManifest();
      return found == null ? new Attributes() : found.getMainAttributes();
    }
  }

  /** Writes the JAR, reproducibly, from the folder that {@link Packing#pack} filled. */
  public void write(Path bundle, Path jar) throws IOException {
    List<Path> files = filesIn(bundle);
    if (files.isEmpty()) {
      throw new IOException(
          "perPlatform lists " + platform + ", but the bundle has only "
              + String.join(", ", Packing.platformsOf(bundle)));
    }
    // An interrupted build must not leave half a JAR under the real name.
    Path draft = bundle.resolveSibling(platform + ".jar.part");
    try (ZipOutputStream out =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(draft)))) {
      out.putNextEntry(entry(JarFile.MANIFEST_NAME));
      manifest.write(out);
      out.putNextEntry(entry("module-info.class"));
      ModuleInfo.write(module, out);
      for (Path file : files) {
        ZipEntry entry = entry(bundle.relativize(file).toString().replace('\\', '/'));
        if (entry.getName().endsWith(".zst")) {
          storeUncompressed(entry, file);
        }
        out.putNextEntry(entry);
        Files.copy(file, out);
      }
    }
    Files.move(draft, jar, StandardCopyOption.REPLACE_EXISTING);
  }

  private List<Path> filesIn(Path bundle) throws IOException {
    PathMatcher wanted =
        bundle.getFileSystem().getPathMatcher("glob:{" + String.join(",", globs(platform)) + "}");
    List<Path> files = new ArrayList<>(Folders.walk(bundle, Integer.MAX_VALUE));
    files.removeIf(file -> Files.isDirectory(file) || !wanted.matches(bundle.relativize(file)));
    return files;
  }

  private static ZipEntry entry(String name) {
    ZipEntry entry = new ZipEntry(name);
    // A ZIP stores local time, so a fixed local date gives the same bytes in every time zone.
    entry.setTime(new GregorianCalendar(1980, Calendar.FEBRUARY, 1).getTimeInMillis());
    return entry;
  }

  private static void storeUncompressed(ZipEntry entry, Path file) throws IOException {
    try (CheckedInputStream in =
        new CheckedInputStream(new BufferedInputStream(Files.newInputStream(file)), new CRC32())) {
      entry.setMethod(ZipEntry.STORED);
      entry.setSize(in.skip(Long.MAX_VALUE));
      entry.setCrc(in.getChecksum().getValue());
    }
  }

  private static int number(Matcher version, int group) {
    return version.group(group) == null ? 0 : Integer.parseInt(version.group(group));
  }
}
