package user;

/** A wrapper that must do its own load: its library's JNI_OnLoad initializes it. */
public final class Eager {
  public static final int VALUE;

  static {
    String path = System.getProperty("eager.path");
    if (path == null) {
      System.loadLibrary("eager");
    } else {
      System.load(path);
    }
    VALUE = value();
  }

  private Eager() {}

  private static native int value();
}
