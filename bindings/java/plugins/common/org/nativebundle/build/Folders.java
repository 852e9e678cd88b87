package org.nativebundle.build;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Walks over what nbpack reads and writes. */
public final class Folders {
  private Folders() {}

  /**
   * Lists a tree.
   *
   * @param top a file or a folder, which may be missing
   * @param depth how far down to go
   * @return it and all below it, sorted
   * @throws IOException if a folder cannot be read
   */
  public static List<Path> walk(Path top, int depth) throws IOException {
    if (!Files.exists(top)) {
      return Collections.emptyList();
    }
    try (Stream<Path> paths = Files.walk(top, depth)) {
      return paths.sorted().collect(Collectors.toList());
    }
  }

  /**
   * Deletes a tree.
   *
   * @param top a file or a folder, which may be missing
   * @throws IOException if something stays
   */
  public static void delete(Path top) throws IOException {
    List<Path> paths = walk(top, Integer.MAX_VALUE);
    for (int i = paths.size() - 1; i >= 0; i--) {
      Files.delete(paths.get(i));
    }
  }
}
