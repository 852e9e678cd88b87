package example;

import java.lang.invoke.MethodHandles;
import org.nativebundle.NativeBundle;

/** Calls a JNI library that has a native dependency. */
public final class Circle {
  static {
    NativeBundle.load(MethodHandles.lookup(), "circle");
  }

  private Circle() {}

  public static native double area(double radius);

  public static void main(String[] args) {
    System.out.println("area: " + Math.round(area(10)));
  }
}
