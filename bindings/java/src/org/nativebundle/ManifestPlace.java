package org.nativebundle;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;

/**
 * The JAR or folder in which a loader found a manifest, as a short cut to the objects beside it.
 *
 * <p>For each name, a loader first searches all of the JDK's modules and the JARs that come
 * earlier, and then opens a URL. For a bundle of hundreds of files, that code and compiling it cost
 * a cold JVM several times as much as reading them does.
 */
final class ManifestPlace implements AutoCloseable {
  private static final String JAR_SCHEME = "jar:";

  private final URL manifest;
  /** Null if the manifest is not in a JAR file. */
  private final JarFile jar;

  private ManifestPlace(URL manifest, JarFile jar) {
    this.manifest = manifest;
    this.jar = jar;
  }

  /** Returns null unless the loader is the JDK's own, which alone is known to read URLs plainly. */
  static ManifestPlace of(ClassLoader loader, URL manifest) {
    boolean plain =
        loader == ClassLoader.getSystemClassLoader() && loader.getClass().getClassLoader() == null;
    return plain ? new ManifestPlace(manifest, openJar(manifest.toString())) : null;
  }

  private static JarFile openJar(String url) {
    if (!url.startsWith(JAR_SCHEME)) {
      return null;
    }
    try {
      // A JarFile, since a ZipFile would not verify a signed JAR's entries.
      return new JarFile(
          new File(new URI(url.substring(JAR_SCHEME.length(), url.lastIndexOf("!/")))));
    } catch (IOException | URISyntaxException | IllegalArgumentException notALocalFile) {
      return null;
    }
  }

  /** Opens a file in the manifest's folder. Returns null if it is not there. */
  InputStream open(String folder, String file) {
    try {
      if (jar == null) {
        return new URL(manifest, file).openStream();
      }
      ZipEntry entry = jar.getEntry(folder.concat(file));
      return entry == null ? null : jar.getInputStream(entry);
    } catch (IOException notThere) {
      return null;
    }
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
