package org.nativebundle;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.zip.CRC32;

/** This release's core for the running process: in the shim's JAR, or in one beside it. */
final class CoreFile {
  /** Its folder, in the JAR and in a cache. */
  final String folder;
  final String name;
  private final String bundle;
  private final Core call;
  private final String[] index;
  private byte[] bytes;

  /** {@code bundle} is only for messages. */
  CoreFile(String bundle, Core call) {
    this.bundle = bundle;
    this.call = call;
    index = lineOfIndex();
    folder = "core-" + index[0] + "-" + index[1];
    name = index[3];
  }

  private String[] lineOfIndex() {
    StringBuilder platforms = new StringBuilder();
    for (String line : CoreIndex.LINES.split(",")) {
      String[] fields = line.split(" ");
      if (fields[0].equals(Host.platform())) {
        return fields;
      }
      platforms.append(", ").append(fields[0]);
    }
    String why = "this nativebundle.jar has no runtime for " + Host.platform()
        + NativeBundleError.detail("it has", platforms.substring(2));
    throw NativeBundleError.of(ErrorCode.NO_PLATFORM, bundle, why, null);
  }

  /** Its content, checked. A fault here is the JAR's, so it is no reason to try another root. */
  byte[] bytes() {
    String entries = "META-INF/nativebundle-core/" + folder + "/";
    try {
      if (bytes == null) {
        int size = Integer.parseInt(index[2]);
        byte[] found = ResourcePlace.readOfShim(entries, name, size, call.sourceLoader());
        if (found == null) {
          throw NativeBundleError.noCore(bundle, index[0], entries + name);
        }
        bytes = checked(found);
      }
      return bytes;
    } catch (IOException e) {
      String fix = "have the build copy nativebundle.jar's resources, without filtering";
      String why = entries + name + " " + e.getMessage() + NativeBundleError.detail("fix", fix);
      throw NativeBundleError.of(ErrorCode.DAMAGED, bundle, why, e);
    }
  }

  /** Its copy in a cache, if that is whole, and nobody else can change it. */
  File inCache(File cache) throws IOException {
    File file = new File(new File(rootIn(cache), folder), name);
    if (!cache.exists() || !file.isFile() || !Host.isSafe(file.getParentFile())
        || !Host.isSafe(file)) {
      throw new IOException("it has no runtime that is safe from other users");
    }
    try (InputStream in = new FileInputStream(file)) {
      byte[] content = checked(ResourceSource.readAll(in, (int) file.length()));
      // It is what checks the signature, and a CRC is easy to match.
      if (call.options().trustedKeys() != null && !Arrays.equals(content, bytes())) {
        throw new IOException("its runtime is not the one in the JAR");
      }
    }
    return file;
  }

  /** A cache can serve as a root. One that the core has yet to make lends the folder above it. */
  static File rootIn(File cache) throws IOException {
    File folder = cache.getCanonicalFile();
    if (folder.exists() && !Host.isSafe(folder)) {
      throw new IOException("other users can change it");
    }
    while (!folder.exists() && folder.getParent() != null) {
      folder = folder.getParentFile();
    }
    return folder;
  }

  /** An app's packager may have signed it again, so only what that leaves alone is checked. */
  private byte[] checked(byte[] content) throws IOException {
    int from = Integer.parseInt(index[4]);
    CRC32 crc = new CRC32();
    if (content.length >= Integer.parseInt(index[5])) {
      crc.update(content, from, Integer.parseInt(index[5]) - from);
    }
    if (crc.getValue() != Long.parseLong(index[6], 16)) {
      throw new IOException("is damaged");
    }
    return content;
  }
}
