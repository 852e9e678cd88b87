package org.nativebundle.build;

import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * A fingerprint of nbpack's release, its arguments, and the files and folders it read. Paths
 * are relative to the project, so that another checkout can use the build cache.
 */
final class Stamp {
  private final Path project;
  private final List<String> lines = new ArrayList<>();

  Stamp(Path project) {
    this.project = project;
    lines.add(String.valueOf(Stamp.class.getPackage().getImplementationVersion()));
  }

  /** Adds a file's hash or a folder's names. A missing path adds a random value, to force a run. */
  void addPath(Path path) throws IOException {
    add(path.toString());
    if (Files.isDirectory(path)) {
      Path real = path.toRealPath();
      Folders.walk(real, 1).forEach(child -> add("  " + real.relativize(child)));
    } else {
      add("  " + (Files.exists(path) ? hashOf(path) : UUID.randomUUID()));
    }
  }

  @Override
  public String toString() {
    return String.join("\n", lines).trim();
  }

  void add(String line) {
    lines.add(line.replace(project.toString(), "."));
  }

  static String hashOf(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      MessageDigest hash = MessageDigest.getInstance("SHA-256");
      byte[] chunk = new byte[1 << 16];
      for (int count = in.read(chunk); count >= 0; count = in.read(chunk)) {
        hash.update(chunk, 0, count);
      }
      return String.format("%064x", new BigInteger(1, hash.digest()));
    } catch (NoSuchAlgorithmException everyJdkHasIt) {
      throw new IllegalStateException(everyJdkHasIt);
    }
  }
}
