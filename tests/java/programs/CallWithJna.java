package programs;

import com.sun.jna.NativeLibrary;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import org.nativebundle.NativeBundle;

/** Calls a plain C library that has a dependency, through JNA. */
public final class CallWithJna {
  private CallWithJna() {}

  public static void main(String[] args) throws IOException {
    NativeBundle bundle = NativeBundle.load(MethodHandles.lookup(), "twice");
    NativeLibrary.addSearchPath("twice", bundle.directory().toString());

    NativeLibrary library = NativeLibrary.getInstance("twice");
    System.out.println(library.getFunction("twice_the_value").invokeInt(new Object[0]));
    System.out.println(bundle.directory());
    Maps.print();
  }
}
