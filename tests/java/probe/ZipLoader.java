package probe;

import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** A class loader whose resources are one ZIP file's entries, and whose one class is a Caller. */
final class ZipLoader extends ClassLoader {
  private final ZipFile zip;

  ZipLoader(File file) throws IOException {
    super(ZipLoader.class.getClassLoader());
    zip = new ZipFile(file);
  }

  MethodHandles.Lookup lookup() throws IOException, ReflectiveOperationException {
    try (InputStream in = ZipLoader.class.getResourceAsStream("Caller.class")) {
      byte[] code = new byte[in.available()];
      new DataInputStream(in).readFully(code);
      Class<?> caller = defineClass(null, code, 0, code.length);
      return (MethodHandles.Lookup) caller.getMethod("lookup").invoke(null);
    }
  }

  @Override
  public InputStream getResourceAsStream(String name) {
    ZipEntry entry = zip.getEntry(name);
    try {
      return entry == null ? null : zip.getInputStream(entry);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
