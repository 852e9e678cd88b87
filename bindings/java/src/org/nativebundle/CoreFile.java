package org.nativebundle;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;

/** The build of the core that this JAR carries for the running process. */
final class CoreFile {
  private final String bundle;
  private final String folder;
  private final String name;
  private final long crc32;
  private final int size;
  private byte[] bytes;

  private CoreFile(String bundle, String[] indexLine) {
    this.bundle = bundle;
    folder = "core-" + indexLine[0] + "-" + indexLine[1];
    crc32 = Long.parseLong(indexLine[1], 16);
    size = Integer.parseInt(indexLine[2]);
    name = indexLine[3];
  }

  /** Finds it in the index. {@code bundle} is only for messages. */
  static CoreFile forThisProcess(String bundle) {
    List<String> platforms = new ArrayList<>();
    for (String line : CoreIndex.LINES.split(",")) {
      String[] fields = line.split(" ");
      if (fields[0].equals(Host.platform())) {
        return new CoreFile(bundle, fields);
      }
      platforms.add(fields[0]);
    }
    throw NativeBundleError.of(
        ErrorCode.NO_PLATFORM,
        bundle,
        "this nativebundle.jar has no runtime for " + Host.platform()
            + NativeBundleError.detail("it has", String.join(", ", platforms)),
        null);
  }

  /** The name of its folder, in the JAR and in a cache. */
  String folder() {
    return folder;
  }

  String name() {
    return name;
  }

  /** Its content, checked. A fault here is the JAR's, so it is no reason to try another root. */
  byte[] bytes() {
    if (bytes != null) {
      return bytes;
    }
    String resources = "META-INF/nativebundle-core/" + folder + "/";
    String entry = resources + name;
    try (ResourcePlace place = ResourcePlace.ofShim();
        InputStream in = open(place, resources)) {
      bytes = in == null ? null : readIfIntact(in);
      if (bytes == null) {
        throw NativeBundleError.of(
            ErrorCode.DAMAGED,
            bundle,
            entry + (in == null ? " is missing" : " is damaged")
                + NativeBundleError.detail(
                    "fix", "have the build copy nativebundle.jar's resources, without filtering"),
            null);
      }
      return bytes;
    } catch (IOException e) {
      throw NativeBundleError.of(ErrorCode.IO, bundle, "cannot read " + entry + ": " + e, e);
    }
  }

  private InputStream open(ResourcePlace place, String resources) {
    InputStream in = place == null ? null : place.open(resources, name);
    return in != null ? in : CoreFile.class.getResourceAsStream("/" + resources + name);
  }

  /** The stream's content if that is this core, and else null. */
  byte[] readIfIntact(InputStream in) throws IOException {
    byte[] content = new byte[size];
    if (ResourceSource.fill(in, content, size) != size || in.read() >= 0) {
      return null;
    }
    CRC32 crc = new CRC32();
    crc.update(content, 0, size);
    return crc.getValue() == crc32 ? content : null;
  }
}
