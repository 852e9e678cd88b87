package user;

import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import org.nativebundle.NativeBundle;

/** A library author's class. Tests put it in class loaders and JVMs of their own. */
public final class Natives {
  private static volatile Runnable hook;

  private Natives() {}

  public static MethodHandles.Lookup lookup() {
    return MethodHandles.lookup();
  }

  /** Loads through whichever copy of the shim this class's loader sees. */
  public static Path load() {
    return NativeBundle.load(MethodHandles.lookup(), "answer").directory();
  }

  public static void open() {
    NativeBundle.open(MethodHandles.lookup(), "answer");
  }

  public static void loadLibrary(String name) {
    System.loadLibrary(name);
  }

  public static void loadPath(String path) {
    System.load(path);
  }

  public static void setHook(Runnable work) {
    hook = work;
  }

  /** Called by libhook's JNI_OnLoad. */
  private static void onLoad() {
    hook.run();
  }

  public static native int value();

  public static native int count();

  public static native int extra();

  public static native String variable();
}
