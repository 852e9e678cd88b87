package org.nativebundle;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URI;
import java.net.URL;
import java.net.URLConnection;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.jar.JarFile;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;

/**
 * Serves a class loader's resources to the core, which reads bundles through it. Only streams are
 * needed, so the resources can be in a JAR, a nested JAR, a folder or a module image.
 *
 * <p>For each name, a class loader searches all of the JDK's modules and the earlier JARs, and then
 * opens a URL. In a cold JVM that takes several times as long as the reading. So if the loader is
 * the JDK's own, which is known to return resources unchanged, this opens the JAR directly.
 */
final class ResourceSource {
  static final String ROOT = "META-INF/nativebundle/";
  static final String MANIFEST = "manifest.json";

  /** The format's size limit. The core refuses a longer manifest, so we stop reading there. */
  private static final int MAX_MANIFEST = 16 << 20;

  private final ClassLoader loader;
  private final String bundle;
  private final byte[] manifest;
  private final JarFile jar;
  private InputStream stream;
  private boolean streamIsOfJar;
  /** The core copies what {@link #read} has read from here. */
  private byte[] buffer = new byte[0];

  /**
   * Serves a bundle's entries. All arguments but the first may be null.
   *
   * @param manifest the manifest to serve for {@code bundle}, instead of the first that the loader
   *     finds. The other entries are named by their hash, so any JAR's copy of them will do.
   * @param jar where to look before asking the loader
   */
  ResourceSource(ClassLoader loader, String bundle, byte[] manifest, JarFile jar) {
    this.loader = loader;
    this.bundle = bundle;
    this.manifest = manifest;
    this.jar = jar;
  }

  /** Opens the bundle of that name which the caller's loader sees, and returns its handle. */
  static long openBundle(Core core, String name) {
    String entry = manifestOf(name);
    ClassLoader loader = core.sourceLoader();
    try {
      List<URL> copies = Collections.list(findAll(core, entry));
      if (copies.size() > 1) {
        return new DuplicateBundles(core, name, copies).open();
      }
      String url = copies.isEmpty() ? "" : copies.get(0).toString();
      boolean inJar = url.startsWith("jar:file:");
      try (JarFile jar = inJar ? openJar(loader, url.substring(4, url.lastIndexOf("!/"))) : null) {
        ZipEntry stored = jar == null ? null : jar.getEntry(entry);
        byte[] manifest = null;
        if (stored != null) {
          manifest = readManifest(name, url, jar.getInputStream(stored), stored);
        } else if (inJar) {
          readManifest(name, copies.get(0)); // only checks the CRC-32; the loader serves the bytes
        }
        return core.open(name, new ResourceSource(loader, name, manifest, jar));
      }
    } catch (IOException e) {
      throw NativeBundleError.of(ErrorCode.IO, name, e, "cannot read " + entry + ": " + e);
    } catch (NativeBundleError e) {
      throw ErrorHints.forMissing(e, name, core);
    }
  }

  static String manifestOf(String name) {
    return ROOT + name + "/" + Host.platform() + "/" + MANIFEST;
  }

  private static boolean isJdkSystemLoader(ClassLoader loader) {
    return loader == ClassLoader.getSystemClassLoader()
        && loader.getClass().getClassLoader() == null;
  }

  /** Finds every copy of a resource. Where it can, it skips the JDK's modules, to save time. */
  private static Enumeration<URL> findAll(Core core, String name) throws IOException {
    ClassLoader loader = core.sourceLoader();
    boolean noModules = System.getProperty("jdk.module.path") == null
        && System.getProperty("jdk.module.main") == null;
    Enumeration<URL> found =
        noModules && isJdkSystemLoader(loader) ? core.onClassPath(loader, name) : null;
    return found != null && found.hasMoreElements() ? found : loader.getResources(name);
  }

  /** Opens a local JAR of the JDK's own class loader. Returns null for anything else. */
  static JarFile openJar(ClassLoader loader, String url) {
    try {
      // We use JarFile because ZipFile does not verify a signed JAR's entries.
      return isJdkSystemLoader(loader) ? new JarFile(new File(new URI(url))) : null;
    } catch (Exception notALocalJar) {
      return null;
    }
  }

  static byte[] readManifest(String name, URL url) throws IOException {
    URLConnection connection = url.openConnection();
    // The JDK's cache would keep the JAR open, and serve it again after a redeploy replaced it.
    connection.setUseCaches(false);
    InputStream in = connection.getInputStream();
    boolean inJar = connection instanceof JarURLConnection;
    ZipEntry entry = inJar ? ((JarURLConnection) connection).getJarEntry() : null;
    return readManifest(name, url.toString(), in, entry);
  }

  /**
   * Reads a manifest and checks its CRC-32, which the JDK does not do. That is the only check on a
   * manifest from release 0.1.0, which does not contain its own hash.
   */
  private static byte[] readManifest(String name, String url, InputStream in, ZipEntry entry)
      throws IOException {
    byte[] bytes = readAll(in, MAX_MANIFEST);
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, bytes.length);
    long expected = entry == null || bytes.length > MAX_MANIFEST ? -1 : entry.getCrc();
    if (expected != -1 && expected != crc.getValue()) {
      throw NativeBundleError.of(
          ErrorCode.DAMAGED,
          name,
          "its manifest does not match the CRC-32 that its JAR has for it",
          "found", url,
          "fix", "fetch or build that JAR again");
    }
    return bytes;
  }

  /** Reads to a stream's end or until it is past {@code limit}, and closes the stream. */
  static byte[] readAll(InputStream stream, int limit) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (InputStream in = stream) {
      byte[] chunk = new byte[8192];
      for (int n = in.read(chunk); n >= 0 && bytes.size() <= limit; n = in.read(chunk)) {
        bytes.write(chunk, 0, n);
      }
    }
    return bytes.toByteArray();
  }

  // The core calls the methods below.

  /** Opens an entry as the current one. Returns null if there is none of that name. */
  private InputStream open(String entry) throws IOException {
    closeStream();
    boolean isManifest = manifest != null && entry.equals(manifestOf(bundle));
    ZipEntry stored = isManifest || jar == null ? null : jar.getEntry(entry);
    streamIsOfJar = stored != null;
    stream = isManifest ? new ByteArrayInputStream(manifest)
        : streamIsOfJar ? jar.getInputStream(stored) : loader.getResourceAsStream(entry);
    return stream;
  }

  /** Returns the path of the current entry's JAR, or null if the class loader opened the entry. */
  private String jarOfStream() {
    return streamIsOfJar ? jar.getName() : null;
  }

  /** Fills the buffer from the current entry. Returns the number of bytes, or 0 at the end. */
  private int read(int capacity) throws IOException {
    buffer = buffer.length < capacity ? new byte[capacity] : buffer;
    int filled = 0;
    for (int count = 0; count >= 0 && filled < capacity; filled += Math.max(count, 0)) {
      count = stream.read(buffer, filled, capacity - filled);
    }
    return filled;
  }

  private void closeStream() {
    try {
      if (stream != null) {
        stream.close();
      }
    } catch (IOException ignored) {
      // The hashes show whether what was read is intact.
    }
    stream = null;
  }
}
