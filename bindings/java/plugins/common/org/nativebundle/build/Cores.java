package org.nativebundle.build;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** Puts a core beside a bundle, for each of its platforms that nativebundle.jar has none for. */
final class Cores {
  private static final String PLACE = "META-INF/nativebundle-core/";

  private Cores() {}

  /** Adds to a folder that nbpack has written. */
  static void addToFolder(Path bundle) throws IOException {
    Path bundles = bundle.resolve("META-INF/nativebundle");
    for (Path folder : Folders.walk(bundles, 2)) {
      String core = coreFor(folder.getFileName().toString());
      if (core != null && bundles.relativize(folder).getNameCount() == 2) {
        Path file = bundle.resolve(PLACE + core);
        Files.createDirectories(file.getParent());
        try (InputStream in = open(core)) {
          Files.copy(in, file, StandardCopyOption.REPLACE_EXISTING);
        }
      }
    }
  }

  /** Adds to a JAR that nbpack has written for one platform. */
  static void addToJar(Path jar, String platform) throws IOException {
    String core = coreFor(platform);
    if (core == null) {
      return;
    }
    Path longer = jar.resolveSibling(jar.getFileName() + ".part");
    try (ZipInputStream old = new ZipInputStream(Files.newInputStream(jar));
        ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(longer));
        InputStream in = open(core)) {
      ZipEntry added = new ZipEntry(PLACE + core);
      for (ZipEntry entry = old.getNextEntry(); entry != null; entry = old.getNextEntry()) {
        added.setTime(entry.getTime()); // nbpack's fixed one
        write(entry, old, out);
      }
      write(added, in, out);
    }
    Files.move(longer, jar, StandardCopyOption.REPLACE_EXISTING);
  }

  private static void write(ZipEntry entry, InputStream in, ZipOutputStream out)
      throws IOException {
    out.putNextEntry(entry);
    byte[] buffer = new byte[1 << 16];
    for (int size = in.read(buffer); size >= 0; size = in.read(buffer)) {
      out.write(buffer, 0, size);
    }
  }

  /** Its path below {@link #PLACE}, or null if this plug-in carries none. */
  private static String coreFor(String platform) throws IOException {
    try (BufferedReader index =
        new BufferedReader(new InputStreamReader(open("index.txt"), StandardCharsets.UTF_8))) {
      return index
          .lines()
          .map(line -> line.split(" "))
          .filter(fields -> fields[0].equals(platform))
          .map(fields -> "core-" + platform + "-" + fields[1] + "/" + fields[3])
          .filter(core -> Cores.class.getResource("cores/" + core) != null)
          .findAny()
          .orElse(null);
    }
  }

  private static InputStream open(String name) {
    return Cores.class.getResourceAsStream("cores/" + name);
  }
}
