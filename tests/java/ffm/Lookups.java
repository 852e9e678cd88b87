import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import org.nativebundle.NativeBundle;

/** Prints what each kind of lookup finds of the bundle "dependency". */
public final class Lookups {
  private Lookups() {}

  public static void main(String[] args) throws Throwable {
    if (args[0].equals("load")) {
      NativeBundle.load(MethodHandles.lookup(), "dependency");
    } else {
      NativeBundle.open(MethodHandles.lookup(), "dependency");
      System.loadLibrary("dependency");
    }
    print(SymbolLookup.loaderLookup());
    print(SymbolLookup.libraryLookup(System.mapLibraryName("dependency"), Arena.global()));
  }

  private static void print(SymbolLookup lookup) throws Throwable {
    MemorySegment function = lookup.find("dependency_value").orElseThrow();
    FunctionDescriptor signature = FunctionDescriptor.of(ValueLayout.JAVA_INT);
    System.out.println((int) Linker.nativeLinker().downcallHandle(function, signature).invoke());
  }
}
