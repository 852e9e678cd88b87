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
  /** Stays in the CPU's cache between the stream's write and the core's copy. */
  private static final int BUFFER_SIZE = 128 * 1024;

  /** The core copies from here after each {@link #read}. */
  private final byte[] buffer = new byte[BUFFER_SIZE];

  private final ClassLoader loader;
  private final String manifestName;
  private final byte[] manifest;
  private InputStream stream;

  /** Serves {@code manifest} under its name, unless it is null. Objects are named by content. */
  ResourceSource(ClassLoader loader, String manifestName, byte[] manifest) {
    this.loader = loader;
    this.manifestName = manifestName;
    this.manifest = manifest;
  }

  /** Opens the bundle of that name which the caller's loader sees, and returns its handle. */
  static long openBundle(Core core, String name, boolean allowCache) {
    String manifestName =
        "META-INF/nativebundle/" + name + "/" + Host.platform() + "/manifest.json";
    try {
      List<URL> copies = Collections.list(core.loader().getResources(manifestName));
      if (copies.size() > 1) {
        return new Duplicates(core, name, manifestName, copies).open(allowCache);
      }
    } catch (IOException e) {
      throw NativeBundleError.of(ErrorCode.IO, name, "cannot read " + manifestName + ": " + e, e);
    }
    return core.open(name, new ResourceSource(core.loader(), manifestName, null), allowCache);
  }

  /** Called by the core. Starts an entry, and returns whether there is one. */
  private boolean open(byte[] utf8Entry) {
    close();
    String entry = Core.decode(utf8Entry);
    if (manifest != null && entry.equals(manifestName)) {
      stream = new ByteArrayInputStream(manifest);
    } else {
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
