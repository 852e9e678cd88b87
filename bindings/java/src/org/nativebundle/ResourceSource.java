package org.nativebundle;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Collections;
import java.util.List;

/**
 * Serves a class loader's resources to the core. They are only ever read as streams, so it does
 * not matter whether they lie in a JAR, a JAR inside a JAR, a folder or a module image.
 */
final class ResourceSource {
  static final String MANIFEST = "manifest.json";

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
    String folder = "META-INF/nativebundle/" + name + "/" + Host.platform() + "/";
    List<URL> copies;
    try {
      copies = Collections.list(core.loader().getResources(folder + MANIFEST));
      if (copies.size() > 1) {
        return new Duplicates(core, name, folder, copies).open(allowCache);
      }
    } catch (IOException e) {
      String why = "cannot read " + folder + MANIFEST + ": " + e;
      throw NativeBundleError.of(ErrorCode.IO, name, why, e);
    }
    try (ResourcePlace place =
        copies.isEmpty() ? null : ResourcePlace.ofResource(core.loader(), copies.get(0))) {
      return core.open(name, new ResourceSource(core.loader(), folder, null, place), allowCache);
    }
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
    return fill(stream, buffer, Math.min(capacity, BUFFER_SIZE));
  }

  /** Reads {@code length} bytes, or as many as the stream has, and returns the count. */
  static int fill(InputStream in, byte[] bytes, int length) throws IOException {
    int filled = 0;
    while (filled < length) {
      int count = in.read(bytes, filled, length - filled);
      if (count < 0) {
        break;
      }
      filled += count;
    }
    return filled;
  }

  void close() {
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
