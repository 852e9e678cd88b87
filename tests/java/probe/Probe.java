package probe;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.nativebundle.NativeBundle;
import org.nativebundle.NativeBundleError;

/** Does the steps that the tests shared by all languages give it as arguments. */
public final class Probe {
  /** Keeps each bundle's class loader, and so its directory, until exit. */
  private static final List<NativeBundle> BUNDLES = new ArrayList<>();

  private Probe() {}

  public static void main(String[] steps) throws IOException, ReflectiveOperationException {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try {
      for (String step : steps) {
        String argument = step.substring(step.indexOf('=') + 1);
        if (step.startsWith("load=")) {
          load(new File(argument));
        } else if (step.startsWith("request=")) {
          BUNDLES.get(BUNDLES.size() - 1).load(argument);
        } else if (step.startsWith("find=")) {
          System.out.println("found " + BUNDLES.get(BUNDLES.size() - 1).find(argument));
        } else if ("wait".equals(step)) {
          System.out.println("ready");
          in.readLine();
        } else if ("crash".equals(step)) {
          throw new IllegalStateException("crashing, as asked");
        } else {
          throw new IllegalArgumentException("unknown step: " + step);
        }
      }
    } catch (NativeBundleError e) {
      fail(e.code().name().toLowerCase(Locale.ROOT), e.getMessage());
    }
  }

  private static void load(File file) throws ReflectiveOperationException {
    String name = file.getName().substring(0, file.getName().lastIndexOf('.'));
    try {
      NativeBundle bundle = NativeBundle.load(new ZipLoader(file).lookup(), name);
      BUNDLES.add(bundle);
      System.out.println("directory " + bundle.directory());
      System.out.println("variant " + bundle.variant());
      for (Map.Entry<String, String> other : bundle.report().passedOver().entrySet()) {
        System.out.println("passed-over " + other.getKey() + ": " + other.getValue());
      }
    } catch (IOException e) {
      // Reading the archive is the class loader's job, so the shim never sees these.
      fail(file.exists() ? "damaged" : "no_bundle", file + ": " + e);
    }
  }

  private static void fail(String code, String message) {
    System.err.println("error " + code + ": " + message);
    System.exit(1);
  }
}
