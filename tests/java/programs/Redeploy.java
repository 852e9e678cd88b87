package programs;

import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;

/** Runs an application with its own shim three times, each after the last has been collected. */
public final class Redeploy {
  private Redeploy() {}

  public static void main(String[] classPath) throws Exception {
    URL[] urls = new URL[classPath.length];
    for (int i = 0; i < urls.length; i++) {
      urls[i] = new File(classPath[i]).toURI().toURL();
    }
    for (int run = 0; run < 3; run++) {
      WeakReference<ClassLoader> loader = deploy(urls);
      do {
        System.gc();
        Thread.sleep(50);
      } while (loader.get() != null);
    }
  }

  private static WeakReference<ClassLoader> deploy(URL[] urls) throws Exception {
    try (URLClassLoader loader = new URLClassLoader(urls)) {
      String[] steps = {"open=answer", "library=answer", "count"};
      loader.loadClass("user.Steps").getMethod("main", String[].class).invoke(null, (Object) steps);
      return new WeakReference<>(loader);
    }
  }
}
