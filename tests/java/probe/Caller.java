package probe;

import java.lang.invoke.MethodHandles;

/** Stands for the code that a bundle is loaded for. Each ZipLoader defines its own. */
public final class Caller {
  private Caller() {}

  public static MethodHandles.Lookup lookup() {
    return MethodHandles.lookup();
  }
}
