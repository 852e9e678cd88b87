package demo;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.nativebundle.NativeBundle;

/** Adds two numbers in a JNI library, which needs libcalc, which needs libcalc_base. */
public final class Calc {
  private static final NativeBundle BUNDLE = NativeBundle.load(MethodHandles.lookup(), "calc");

  private Calc() {}

  private static native int add(int a, int b);

  public static void main(String[] args) throws IOException {
    System.out.println("2 + 3 = " + add(2, 3));
    System.out.println("directory: " + BUNDLE.directory());
    try (Stream<Path> files = Files.list(BUNDLE.directory())) {
      files.sorted().forEach(file -> System.out.println("  " + file.getFileName()));
    }
  }
}
