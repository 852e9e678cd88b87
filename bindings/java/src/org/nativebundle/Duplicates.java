package org.nativebundle;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Settles which bundle is meant when a class loader sees several of one name. */
final class Duplicates {
  /** The format's limit. The core refuses what is longer, so the rest need not be read. */
  private static final int MAX_MANIFEST = 16 << 20;

  private final Core core;
  private final String name;
  private final String folder;
  /** Each distinct manifest, and the first place that has it. */
  private final Map<ByteBuffer, URL> manifests = new LinkedHashMap<>();

  Duplicates(Core core, String name, String folder, List<URL> copies) throws IOException {
    this.core = core;
    this.name = name;
    this.folder = folder;
    for (URL copy : copies) {
      manifests.putIfAbsent(ByteBuffer.wrap(read(copy)), copy);
    }
  }

  long open(boolean allowCache) {
    if (manifests.size() == 1) {
      return open(manifests.keySet().iterator().next(), allowCache);
    }
    if (core.options().version() == null) {
      throw refusal(
          ErrorCode.AMBIGUOUS,
          "the class loader sees differing bundles of that name",
          "keep one of them, or pick one with Options.withVersion");
    }
    return openByVersion(allowCache);
  }

  /** Only the core reads manifests. It refuses a wrong version before it unpacks anything. */
  private long openByVersion(boolean allowCache) {
    int matches = 0;
    long handle = 0;
    NativeBundleError failure = null;
    for (ByteBuffer manifest : manifests.keySet()) {
      try {
        long opened = open(manifest, allowCache);
        matches++;
        if (handle != 0) {
          Core.close(handle);
        }
        handle = opened;
      } catch (NativeBundleError e) {
        if (e.code() != ErrorCode.WRONG_VERSION) {
          matches++;
          failure = e;
        }
      }
    }
    if (matches == 1 && failure == null) {
      return handle;
    }
    if (matches == 1) {
      throw failure;
    }
    if (handle != 0) {
      Core.close(handle);
    }
    String version = "version \"" + core.options().version() + "\"";
    if (matches == 0) {
      throw refusal(
          ErrorCode.WRONG_VERSION,
          "none of the bundles of that name is " + version,
          "add that version, or ask for one of these (nbpack inspect shows them)");
    }
    NativeBundleError ambiguous =
        refusal(
            ErrorCode.AMBIGUOUS,
            "the class loader sees differing bundles of that name, and " + version
                + " does not tell them apart",
            "keep one of them");
    if (failure != null) {
      ambiguous.addSuppressed(failure);
    }
    throw ambiguous;
  }

  private long open(ByteBuffer manifest, boolean allowCache) {
    ResourceSource source = new ResourceSource(core.loader(), folder, manifest.array(), null);
    return core.open(name, source, allowCache);
  }

  private NativeBundleError refusal(ErrorCode code, String why, String fix) {
    StringBuilder text = new StringBuilder(why);
    for (URL place : manifests.values()) {
      text.append(NativeBundleError.detail("found", place.toString()));
    }
    return NativeBundleError.of(code, name, text + NativeBundleError.detail("fix", fix), null);
  }

  private static byte[] read(URL manifest) throws IOException {
    URLConnection connection = manifest.openConnection();
    // The JDK's cache would keep the JAR open, and serve it again after a redeploy replaced it.
    connection.setUseCaches(false);
    try (InputStream in = connection.getInputStream()) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      byte[] chunk = new byte[8192];
      for (int n = in.read(chunk); n >= 0 && bytes.size() <= MAX_MANIFEST; n = in.read(chunk)) {
        bytes.write(chunk, 0, n);
      }
      return bytes.toByteArray();
    }
  }
}
