package org.nativebundle.build;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Scanner;
import java.util.Set;

/** Adds a core to a bundle for each of its platforms that nativebundle.jar has no core for. */
final class Cores {
  static final String PLACE = "META-INF/nativebundle-core/";

  private Cores() {}

  static void addTo(Path bundle) throws IOException {
    Set<String> platforms = Packing.platformsOf(bundle);
    try (Scanner index = new Scanner(open("index.txt"), "UTF-8")) {
      while (index.hasNextLine()) {
        String[] fields = index.nextLine().split(" "); // platform, CRC, size and file name
        String core = "core-" + fields[0] + "-" + fields[1] + "/" + fields[3];
        // The index lists every core, but the plug-in carries only those that the shim lacks.
        try (InputStream in = platforms.contains(fields[0]) ? open(core) : null) {
          if (in != null) {
            Path file = bundle.resolve(PLACE + core);
            Files.createDirectories(file.getParent());
            Files.copy(in, file);
          }
        }
      }
    }
  }

  private static InputStream open(String name) {
    return Cores.class.getResourceAsStream("cores/" + name);
  }
}
