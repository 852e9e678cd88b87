import java.lang.invoke.MethodHandles;
import org.nativebundle.NativeBundle;

/** Calls into the bundle "chain". Given files, it loads those itself instead, in order. */
public final class ChainApp {
  private ChainApp() {}

  private static native int value();

  public static void main(String[] files) {
    for (String file : files) {
      System.load(file);
    }
    if (files.length == 0) {
      NativeBundle bundle = NativeBundle.load(MethodHandles.lookup(), "chain");
      System.loadLibrary("top_jni"); // as a wrapper would
      System.out.println("directory " + bundle.directory());
    }
    String os = System.getProperty("os.name");
    System.out.println("host " + os + " " + System.getProperty("os.arch"));
    System.out.println("value " + value());
  }
}
