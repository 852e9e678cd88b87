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
  private static final String UID = "\nUid:";
  private static final String GID = "\nGid:";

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
    return value == null || value.isEmpty() || isSetId(STATUS) ? null : value;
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

  /** Whether a user ID is known to be neither this user's nor root's. Only Linux tells Java. */
  static boolean isForeign(int uid) {
    return uid != 0 && !STATUS.isEmpty() && uid != Integer.parseUnsignedInt(ids(STATUS, UID)[2]);
  }

  /** Whether the path itself belongs to this user or root. Not for Windows. */
  static boolean hasTrustedOwner(Path path) throws IOException {
    int uid = unix(path, "uid");
    if (uid == 0 || !STATUS.isEmpty()) {
      return !isForeign(uid); // by number, because a container's user often has no name
    }
    String owner = Files.getOwner(path, LinkOption.NOFOLLOW_LINKS).getName();
    return owner.equals(System.getProperty("user.name"));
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

  /** Whether the text of /proc/self/status shows a set-user-ID or set-group-ID process. */
  static boolean isSetId(String status) {
    if (status.isEmpty()) {
      return false;
    }
    String[] users = ids(status, UID);
    String[] groups = ids(status, GID);
    return !users[1].equals(users[2]) || !groups[1].equals(groups[2]);
  }

  /** One line's fields: the label, the real ID, the effective ID, and more. */
  private static String[] ids(String status, String label) {
    int start = status.indexOf(label);
    return status.substring(start, status.indexOf('\n', start + 1)).split("\t");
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
