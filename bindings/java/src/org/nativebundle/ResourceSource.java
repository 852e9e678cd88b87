package org.nativebundle;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URL;
import java.net.URLConnection;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;

/**
 * Serves a class loader's resources to the core. They are only ever read as streams, so it does
 * not matter whether they lie in a JAR, a JAR inside a JAR, a folder or a module image.
 */
final class ResourceSource {
  static final String ROOT = "META-INF/nativebundle/";
  static final String MANIFEST = "manifest.json";

  /** The format's limit. The core refuses what is longer, so the rest need not be read. */
  private static final int MAX_MANIFEST = 16 << 20;

  /** Stays in the CPU's cache between the stream's write and the core's copy. */
  private static final int BUFFER_SIZE = 128 * 1024;

  /** The core copies from here after each {@link #read}. */
  private final byte[] buffer = new byte[BUFFER_SIZE];

  private final ClassLoader loader;
  private final String folder;
  private final byte[] manifest;
  /** Null if the loader must be asked for each entry. */
  private final ResourcePlace place;
  private InputStream stream;

  /**
   * Serves a bundle's entries.
   *
   * @param folder where they are, with a slash at the end
   * @param manifest the one to serve in place of the loader's first, or null. Objects are named by
   *     content, so any copy of those will do.
   * @param place where the loader found the manifest, or null
   */
  ResourceSource(ClassLoader loader, String folder, byte[] manifest, ResourcePlace place) {
    this.loader = loader;
    this.folder = folder;
    this.manifest = manifest;
    this.place = place;
  }

  /** Opens the bundle of that name which the caller's loader sees, and returns its handle. */
  static long openBundle(Core core, String name, boolean allowCache) {
    String folder = folderOf(name);
    ClassLoader loader = core.sourceLoader();
    try {
      List<URL> copies = Collections.list(ResourcePlace.findAll(loader, folder + MANIFEST));
      if (copies.size() > 1) {
        return new Duplicates(core, name, folder, copies).open(allowCache);
      }
      URL url = copies.isEmpty() ? null : copies.get(0);
      try (ResourcePlace place =
          url == null ? null : ResourcePlace.ofResource(loader, url)) {
        byte[] manifest = null;
        ZipEntry entry = place == null ? null : place.entry(folder, MANIFEST);
        InputStream in = entry == null ? null : place.open(folder, MANIFEST);
        if (in != null) {
          manifest = readManifest(name, url, in, entry);
        } else if (url != null && url.toString().startsWith("jar:file:")) {
          readManifest(name, url); // only to check it: this loader may serve other bytes
        }
        ResourceSource source = new ResourceSource(loader, folder, manifest, place);
        return core.open(name, source, allowCache);
      }
    } catch (IOException e) {
      String why = "cannot read " + folder + MANIFEST + ": " + e;
      throw NativeBundleError.of(ErrorCode.IO, name, why, e);
    } catch (NativeBundleError e) {
      if (e.code() != ErrorCode.NO_BUNDLE || System.getProperty("jdk.module.path") == null) {
        throw e;
      }
      // The JVM leaves out a JAR on the module path that no module asks for.
      String fix = "if its JAR is on the module path, require its module, or give --add-modules";
      throw new NativeBundleError(
          e.code(), e.getMessage() + NativeBundleError.detail("fix", fix), e.getCause());
    }
  }

  private static String folderOf(String name) {
    return ROOT + name + "/" + Host.platform() + "/";
  }

  static String manifestOf(String name) {
    return folderOf(name) + MANIFEST;
  }

  static byte[] readManifest(String name, URL url) throws IOException {
    URLConnection connection = url.openConnection();
    // The JDK's cache would keep the JAR open, and serve it again after a redeploy replaced it.
    connection.setUseCaches(false);
    InputStream in = connection.getInputStream();
    boolean inJar = connection instanceof JarURLConnection;
    ZipEntry entry = inJar ? ((JarURLConnection) connection).getJarEntry() : null;
    return readManifest(name, url, in, entry);
  }

  /** The JDK checks no JAR entry's CRC-32, and nothing else guards a manifest that has no seal. */
  private static byte[] readManifest(String name, URL url, InputStream stream, ZipEntry entry)
      throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    CRC32 crc = new CRC32();
    try (InputStream in = stream) {
      byte[] chunk = new byte[8192];
      for (int n = in.read(chunk); n >= 0 && bytes.size() <= MAX_MANIFEST; n = in.read(chunk)) {
        bytes.write(chunk, 0, n);
        crc.update(chunk, 0, n);
      }
    }
    long expected = entry == null || bytes.size() > MAX_MANIFEST ? -1 : entry.getCrc();
    if (expected != -1 && expected != crc.getValue()) {
      throw NativeBundleError.of(
          ErrorCode.DAMAGED,
          name,
          "its manifest does not match the CRC-32 that its JAR has for it"
              + NativeBundleError.detail("found", url.toString())
              + NativeBundleError.detail("fix", "fetch or build that JAR again"),
          null);
    }
    return bytes.toByteArray();
  }

  /** Called by the core. Starts an entry, and returns whether there is one. */
  private boolean open(byte[] utf8Entry) {
    close();
    String entry = Core.decode(utf8Entry);
    String file = entry.startsWith(folder) ? entry.substring(folder.length()) : null;
    if (manifest != null && MANIFEST.equals(file)) {
      stream = new ByteArrayInputStream(manifest);
    } else if (place != null && file != null) {
      stream = place.open(folder, file);
    }
    if (stream == null) {
      stream = loader.getResourceAsStream(entry);
    }
    return stream != null;
  }

  /** Called by the core. Returns how many bytes it put in the buffer: 0 at the entry's end. */
  private int read(int capacity) throws IOException {
    return fill(stream, buffer, 0, Math.min(capacity, BUFFER_SIZE));
  }

  /** Reads up to {@code length}, or as far as the stream goes, and returns where it stopped. */
  private static int fill(InputStream in, byte[] bytes, int from, int length) throws IOException {
    int filled = from;
    while (filled < length) {
      int count = in.read(bytes, filled, length - filled);
      if (count < 0) {
        break;
      }
      filled += count;
    }
    return filled;
  }

  /** Reads to the stream's end. It copies nothing if there are {@code expected} bytes. */
  static byte[] readAll(InputStream in, int expected) throws IOException {
    byte[] bytes = new byte[expected];
    int size = fill(in, bytes, 0, expected);
    for (int next = size < expected ? -1 : in.read(); next >= 0; next = in.read()) {
      bytes = Arrays.copyOf(bytes, 2 * size + 1);
      bytes[size] = (byte) next;
      size = fill(in, bytes, size + 1, bytes.length);
    }
    return size == bytes.length ? bytes : Arrays.copyOf(bytes, size);
  }

  /** Called by the core too. */
  private void close() {
    try {
      if (stream != null) {
        stream.close();
      }
    } catch (IOException ignored) {
      // What was read is judged by its hashes.
    }
    stream = null;
  }
}
