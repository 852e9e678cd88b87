package bench;

import com.microsoft.z3.Native;
import java.util.Arrays;
import org.opencv.core.Core;
import org.opencv.core.CvType;
import org.opencv.core.Mat;
import org.sqlite.core.NativeDB;

/**
 * Start INPUT LOADER FOLDER LIBRARY...: loads an input, prints its first call's answer, and waits
 * while the harness looks at this process. A lambda, a string concatenation or even a named
 * exception here would cost every loader milliseconds, and so flatter the ratios to the floor.
 */
public final class Start {
  private Start() {}

  public static void main(String[] args) throws Exception {
    load(args[0], args[1], args[2], Arrays.copyOfRange(args, 3, args.length));
    System.out.println(call(args[0]));
    System.in.read();
  }

  private static void load(String input, String loader, String folder, String[] libraries)
      throws Exception {
    switch (loader) {
      case "bundle":
        Loaders.bundle(input);
        break;
      case "floor":
        Loaders.floor(folder, libraries);
        break;
      case "plain":
        Loaders.plain(libraries);
        break;
      case "jna":
        Loaders.jna(libraries);
        break;
      case "netty":
        Loaders.netty(libraries);
        break;
      default:
        throw new IllegalArgumentException(loader);
    }
  }

  private static String call(String input) throws Exception {
    switch (input) {
      case "sqlite":
        return new NativeDB("", "", null).libversion();
      case "z3":
        System.setProperty("z3.skipLibraryLoad", "true");
        return Native.getFullVersion();
      case "opencv":
        return Integer.toString(Core.countNonZero(Mat.eye(9, 9, CvType.CV_8UC1)));
      default:
        throw new IllegalArgumentException(input);
    }
  }
}
