package org.nativebundle;

import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The facts about this process that the shim needs before it has the core to ask. */
final class Host {
  private static final String OS = osName(System.getProperty("os.name", ""));
  static final boolean WINDOWS = "win".equals(OS);
  private static final boolean MACOS = "osx".equals(OS);
  private static final String PLATFORM =
      platform(OS, System.getProperty("os.arch", ""), procFile("maps"));
  private static final String STATUS = procFile("status");

  private Host() {}

  /** The running process's platform, such as "linux-musl-x64". */
  static String platform() {
    return PLATFORM;
  }

  /**
   * Names a platform. What is mapped tells the C libraries apart, where files on disk would not: a
   * host can have both.
   */
  static String platform(String os, String arch, String maps) {
    boolean musl = !maps.isEmpty() && !maps.contains("/libc.so.6") && !maps.contains("/libc-2.");
    return os + (musl ? "-musl-" : "-") + architecture(arch);
  }

  static String osName(String property) {
    if (property.startsWith("Windows")) {
      return "win";
    }
    if (property.startsWith("Mac") || property.startsWith("Darwin")) {
      return "osx";
    }
    return property.toLowerCase(Locale.ROOT);
  }

  private static String architecture(String property) {
    switch (property) {
      case "amd64":
      case "x86_64":
        return "x64";
      case "aarch64":
        return "arm64";
      case "i386":
      case "i686":
        return "x86";
      default:
        return property;
    }
  }

  /** An environment variable. Empty ones count as unset, as do all in a set-user-ID process. */
  static String environment(String name) {
    String value = System.getenv(name);
    if (value == null || value.isEmpty()) {
      return null;
    }
    boolean setId = !STATUS.isEmpty() && (changed("\nUid:") || changed("\nGid:"));
    return setId ? null : value;
  }

  /** The folders to fall back on when java.io.tmpdir will not do, best first. */
  static List<String> fallbackRoots() {
    List<String> roots = new ArrayList<>();
    if (WINDOWS) {
      addFromEnvironment(roots, "LOCALAPPDATA", "");
    } else if (MACOS) {
      roots.add("/var/tmp");
      addFromEnvironment(roots, "HOME", "/Library/Caches");
    } else {
      addFromEnvironment(roots, "XDG_RUNTIME_DIR", "");
      roots.add("/var/tmp");
      if (!addFromEnvironment(roots, "XDG_CACHE_HOME", "")) {
        addFromEnvironment(roots, "HOME", "/.cache");
      }
      roots.add("/dev/shm");
    }
    return roots;
  }

  private static boolean addFromEnvironment(List<String> roots, String name, String suffix) {
    String folder = environment(name);
    return folder != null && roots.add(folder + suffix);
  }

  /** Whether the path itself, not what it may link to, belongs to this user. Not for Windows. */
  static boolean isOurs(Path path) throws IOException {
    if (!STATUS.isEmpty()) {
      // By number: a container's user often has no name.
      return unix(path, "uid") == Integer.parseUnsignedInt(ids("\nUid:")[2]);
    }
    String user = System.getProperty("user.name");
    return Files.getOwner(path, LinkOption.NOFOLLOW_LINKS)
        .equals(path.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(user));
  }

  /** A field of lstat's answer, such as "mode". Not for Windows. */
  static int unix(Path path, String field) throws IOException {
    return (Integer) Files.getAttribute(path, "unix:" + field, LinkOption.NOFOLLOW_LINKS);
  }

  /** Gives what we made its mode, whatever the umask took from it. */
  static void setMode(Path path, int mode) throws IOException {
    if (!WINDOWS) {
      Files.setAttribute(path, "unix:mode", mode);
    }
  }

  private static boolean changed(String label) {
    String[] ids = ids(label);
    return !ids[1].equals(ids[2]);
  }

  /** A line of /proc/self/status: the label, the real ID, the effective ID, and more. */
  private static String[] ids(String label) {
    int start = STATUS.indexOf(label);
    return STATUS.substring(start, STATUS.indexOf('\n', start + 1)).split("\t");
  }

  /** A file of /proc/self, or an empty string where there is none. */
  private static String procFile(String name) {
    if (!"linux".equals(OS)) {
      return "";
    }
    try (InputStream in = new FileInputStream("/proc/self/" + name)) {
      ByteArrayOutputStream text = new ByteArrayOutputStream();
      byte[] chunk = new byte[8192];
      for (int count = in.read(chunk); count >= 0; count = in.read(chunk)) {
        text.write(chunk, 0, count);
      }
      return text.toString("ISO-8859-1");
    } catch (IOException notMounted) {
      return "";
    }
  }
}
