package org.nativebundle;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.security.CodeSource;
import java.util.Enumeration;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;

/**
 * The JAR or folder in which a loader found something, as a short cut to the resources beside it.
 *
 * <p>For each name, a loader first searches all of the JDK's modules and the JARs that come
 * earlier, and then opens a URL. That code and compiling it cost a cold JVM several times as much
 * as the reading does. Only the JDK's own loader is known to read its URLs plainly, so there is no
 * short cut for any other.
 */
final class ResourcePlace implements AutoCloseable {
  private static final String JAR_SCHEME = "jar:";

  /** Null if the place is not a JAR file. */
  private final JarFile jar;
  /** Serves where {@link #jar} is null. */
  private final URL sibling;

  private ResourcePlace(JarFile jar, URL sibling) {
    this.jar = jar;
    this.sibling = sibling;
  }

  /** Where {@code loader} found a resource, or null. */
  static ResourcePlace ofResource(ClassLoader loader, URL resource) {
    if (!isPlain(loader)) {
      return null;
    }
    String url = resource.toString();
    JarFile jar =
        url.startsWith(JAR_SCHEME)
            ? openJar(url.substring(JAR_SCHEME.length(), url.lastIndexOf("!/")))
            : null;
    return new ResourcePlace(jar, resource);
  }

  /**
   * A resource that is likely to have {@code size} bytes: the shim's own, or else that of {@code
   * other}. Null if neither has it.
   */
  static byte[] readOfShim(String folder, String file, int size, ClassLoader other)
      throws IOException {
    try (ResourcePlace place = ofShim();
        InputStream quick = place == null ? null : place.open(folder, file);
        InputStream own =
            quick != null ? quick : ResourcePlace.class.getResourceAsStream("/" + folder + file);
        InputStream in = own != null ? own : other.getResourceAsStream(folder + file)) {
      return in == null ? null : ResourceSource.readAll(in, size);
    }
  }

  /** Every copy of a resource that is not the JDK's. */
  static Enumeration<URL> findAll(ClassLoader loader, String name) throws IOException {
    boolean noModules = System.getProperty("jdk.module.path") == null
        && System.getProperty("jdk.module.main") == null;
    Enumeration<URL> found = noModules && isPlain(loader) ? Core.onClassPath(loader, name) : null;
    return found != null && found.hasMoreElements() ? found : loader.getResources(name);
  }

  /** The JAR file that this class came from, or null. */
  private static ResourcePlace ofShim() {
    if (!isPlain(ResourcePlace.class.getClassLoader())) {
      return null;
    }
    CodeSource source;
    try {
      source = ResourcePlace.class.getProtectionDomain().getCodeSource();
    } catch (SecurityException notGranted) {
      return null;
    }
    JarFile jar = source == null ? null : openJar(String.valueOf(source.getLocation()));
    return jar == null ? null : new ResourcePlace(jar, null);
  }

  private static boolean isPlain(ClassLoader loader) {
    return loader == ClassLoader.getSystemClassLoader()
        && loader.getClass().getClassLoader() == null;
  }

  private static JarFile openJar(String url) {
    try {
      // A JarFile, since a ZipFile would not verify a signed JAR's entries.
      return new JarFile(new File(new URI(url)));
    } catch (IOException | URISyntaxException | IllegalArgumentException notALocalFile) {
      return null;
    }
  }

  /**
   * Opens a file, or returns null if it is not there. For the place of a resource, {@code folder}
   * must be that resource's.
   */
  InputStream open(String folder, String file) {
    try {
      if (jar == null) {
        return new URL(sibling, file).openStream();
      }
      ZipEntry entry = entry(folder, file);
      return entry == null ? null : jar.getInputStream(entry);
    } catch (IOException notThere) {
      return null;
    }
  }

  /** Null if it is not there, or the place is not a JAR file. */
  ZipEntry entry(String folder, String file) {
    return jar == null ? null : jar.getEntry(folder.concat(file));
  }

  @Override
  public void close() {
    try {
      if (jar != null) {
        jar.close();
      }
    } catch (IOException ignored) {
      // It was only read.
    }
  }
}
