package org.nativebundle.build;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lists and deletes directory trees, for the Gradle and Maven plug-ins. */
public final class Folders {
  private Folders() {}

  /** Lists a path and {@code depth} levels below it, sorted. A missing one gives an empty list. */
  public static List<Path> walk(Path top, int depth) throws IOException {
    if (!Files.exists(top)) {
      return Collections.emptyList();
    }
    try (Stream<Path> paths = Files.walk(top, depth)) {
      return paths.sorted().collect(Collectors.toList());
    }
  }

  /** Deletes a file or a folder with all its contents, if it exists. */
  public static void delete(Path top) throws IOException {
    List<Path> paths = walk(top, Integer.MAX_VALUE);
    for (int i = paths.size() - 1; i >= 0; i--) {
      Files.delete(paths.get(i));
    }
  }
}
