package user;

import java.nio.file.Path;
import java.util.Arrays;
import org.nativebundle.NativeBundleError;

/**
 * Loads the bundle "answer", and prints a native method's result and the directory. Arguments:
 * "after=CLASS" initializes that class first, "interrupted" loads on an interrupted thread, and
 * "by-name" follows the load with System.loadLibrary.
 */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws ClassNotFoundException {
    for (String arg : args) {
      if (arg.startsWith("after=")) {
        Class.forName(arg.substring("after=".length()));
      }
    }
    if (Arrays.asList(args).contains("interrupted")) {
      Thread.currentThread().interrupt();
    }
    try {
      Path directory = Natives.load();
      if (Arrays.asList(args).contains("by-name")) {
        Natives.loadLibrary("answer");
      }
      System.out.println(Natives.value());
      System.out.println(directory);
    } catch (NativeBundleError e) {
      System.err.println(e.code() + ": " + e.getMessage());
      System.exit(1);
    }
  }
}
