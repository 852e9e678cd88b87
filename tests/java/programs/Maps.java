package programs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Lets a test see which copies of its libraries a program really ran. */
public final class Maps {
  private Maps() {}

  /** Prints "mapped PATH" for each library in this process. */
  public static void print() throws IOException {
    Files.readAllLines(Paths.get("/proc/self/maps")).stream()
        .filter(line -> line.contains(".so"))
        .map(line -> line.substring(line.indexOf('/')))
        .distinct()
        .forEach(path -> System.out.println("mapped " + path));
  }
}
