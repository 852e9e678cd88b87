package programs;

import com.sun.jna.Function;
import com.sun.jna.NativeLibrary;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import org.nativebundle.NativeBundle;

/** Calls a plain C library through JNA. Native.load finds its library in the same way. */
public final class CallWithJna {
  private CallWithJna() {}

  public static void main(String[] args) throws IOException {
    NativeBundle bundle = NativeBundle.load(MethodHandles.lookup(), "sqlite3");
    Function complete = NativeLibrary.getInstance("sqlite3").getFunction("sqlite3_complete");

    int whole = complete.invokeInt(new Object[] {"select 1;"});
    System.out.println(whole + " " + complete.invokeInt(new Object[] {"select"}));
    System.out.println(bundle.directory());
    Maps.print();
  }
}
