package bench;

import com.sun.jna.Native;
import io.netty.util.internal.NativeLibraryLoader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import org.nativebundle.NativeBundle;

/** The ways to load. All but the first are handed the libraries in an order that works. */
final class Loaders {
  private Loaders() {}

  static void bundle(String name) {
    NativeBundle.load(MethodHandles.lookup(), name);
  }

  /** Loads files that are already on disk. */
  static void floor(String folder, String[] libraries) {
    for (String library : libraries) {
      System.load(new File(folder, library).getPath());
    }
  }

  /** The loader that most projects write for themselves. */
  static void plain(String[] libraries) throws IOException {
    Path directory = Files.createTempDirectory("plain");
    directory.toFile().deleteOnExit();
    for (String library : libraries) {
      Path file = directory.resolve(library);
      try (InputStream in = Loaders.class.getResourceAsStream(resource(library))) {
        Files.copy(in, file);
      }
      file.toFile().deleteOnExit();
      System.load(file.toString());
    }
  }

  static void jna(String[] libraries) throws IOException {
    for (String library : libraries) {
      System.load(Native.extractFromResourcePath(resource(library)).getPath());
    }
  }

  static void netty(String[] libraries) {
    for (String library : libraries) {
      NativeLibraryLoader.load(library, Loaders.class.getClassLoader());
    }
  }

  /** Where Netty looks for that name. One JAR serves all three loaders. */
  private static String resource(String library) {
    return "/META-INF/native/".concat(System.mapLibraryName(library));
  }
}
