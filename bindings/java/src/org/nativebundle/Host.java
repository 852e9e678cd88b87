package org.nativebundle;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What the shim must know about the OS and the process before the core is loaded. */
final class Host {
  private static final int AT_SECURE = 23;
  private static final String OS = osName(System.getProperty("os.name", ""));
  static final boolean WINDOWS = "win".equals(OS);
  private static final boolean LINUX = "linux".equals(OS);
  // These are lazy, so that a SecurityException cannot fail the static initializer for good.
  private static String platform;
  private static Integer userId;

  private Host() {}

  /** Returns the running process's platform, such as "linux-musl-x64". */
  static synchronized String platform() {
    if (platform == null) {
      platform = platform(OS, System.getProperty("os.arch", ""), procFile("maps"));
    }
    return platform;
  }

  /**
   * Returns a platform's name. It tells glibc from musl by {@code maps}, the text of
   * /proc/self/maps, because a machine can have both C libraries on disk.
   */
  static String platform(String os, String arch, String maps) {
    // Searching backwards is faster before the JIT has started, as libc is listed near the end.
    boolean musl =
        !maps.isEmpty() && maps.lastIndexOf("/libc.so.6") < 0 && maps.lastIndexOf("/libc-2.") < 0;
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
      case "aarch32":
        return "arm";
      case "i386":
      case "i686":
        return "x86";
      default:
        return property;
    }
  }

  /** Returns an environment variable, or null if it is empty or the process is set-user-ID. */
  static String variable(String name) {
    String value = System.getenv(name);
    return value == null || value.isEmpty() || isSetId() ? null : value;
  }

  /** Returns the folder for the cache setting, or null. "user" means the user's cache folder. */
  static String cacheFolder(String setting) {
    if (!"user".equals(setting)) {
      return setting;
    }
    return userCaches() == null ? null : userCaches() + "/nativebundle";
  }

  /** Returns the folder where this user's programs keep their caches, or null. */
  private static String userCaches() {
    String home = variable("HOME");
    String named = WINDOWS ? variable("LOCALAPPDATA") : LINUX ? variable("XDG_CACHE_HOME") : null;
    if (named != null || WINDOWS || home == null) {
      return named;
    }
    return home + (LINUX ? "/.cache" : "/Library/Caches");
  }

  /** Returns the temp roots to try after java.io.tmpdir, best first. Some may be null. */
  static String[] fallbackRoots() {
    String cache = userCaches();
    if (!LINUX) {
      return WINDOWS ? new String[] {cache} : new String[] {"/var/tmp", cache};
    }
    return new String[] {variable("XDG_RUNTIME_DIR"), "/var/tmp", cache, "/dev/shm"};
  }

  /** Returns whether a file is not a symlink, and only this user or root can change it (POSIX). */
  static boolean isSafeFromOtherUsers(File file) throws IOException {
    Map<String, Object> facts =
        Files.readAttributes(file.toPath(), "unix:mode,uid,isSymbolicLink", NOFOLLOW_LINKS);
    int owner = (int) facts.get("uid");
    return (owner == 0 || owner == userId()) && ((int) facts.get("mode") & 022) == 0
        && !(boolean) facts.get("isSymbolicLink");
  }

  /** Returns whether a folder lets its group or anyone write, and lacks the sticky bit (POSIX). */
  static boolean letsOthersRename(File folder) {
    try {
      int mode = WINDOWS ? 0 : (int) Files.getAttribute(folder.toPath(), "unix:mode");
      return (mode & 022) != 0 && (mode & 01000) == 0;
    } catch (IOException | InvalidPathException unusable) {
      return false; // trying the folder will say what is wrong with it
    }
  }

  /** Returns the effective user ID. It ignores the property user.name, which anyone can set. */
  private static synchronized int userId() throws IOException {
    if (userId == null) {
      String[] ids = status("Uid:");
      userId = ids.length > 2 ? Integer.parseUnsignedInt(ids[2]) : ownerOfNewDirectory();
    }
    return userId;
  }

  /** Finds the user ID without /proc, as on macOS, by creating a directory in a temp root. */
  private static int ownerOfNewDirectory() throws IOException {
    List<String> roots = new ArrayList<>(Arrays.asList(fallbackRoots()));
    roots.add(0, System.getProperty("java.io.tmpdir"));
    for (String root : roots) {
      File probe = root == null ? null : new File(root, LockedDirectory.randomName());
      if (probe != null && probe.mkdir()) {
        try {
          return (int) Files.getAttribute(probe.toPath(), "unix:uid", NOFOLLOW_LINKS);
        } finally {
          probe.delete();
        }
      }
    }
    throw new IOException("no temp folder is writable, so the user ID is not known");
  }

  /** Returns whether the process gained privileges at exec. Like the core, it uses AT_SECURE. */
  private static boolean isSetId() {
    ByteBuffer pairs = ByteBuffer.wrap(procFile("auxv").getBytes(StandardCharsets.ISO_8859_1));
    pairs.order(ByteOrder.nativeOrder());
    boolean wide = !"32".equals(System.getProperty("sun.arch.data.model"));
    while (pairs.hasRemaining()) {
      long key = wide ? pairs.getLong() : pairs.getInt();
      long value = wide ? pairs.getLong() : pairs.getInt();
      if (key == AT_SECURE) {
        return value != 0;
      }
    }
    // A set-user-ID process cannot read auxv, but neither can a process that has dropped root's
    // privileges. To tell them apart, compare the real and effective IDs, and check capabilities.
    String[] users = status("Uid:");
    String[] groups = status("Gid:");
    return users.length > 2
        && !(users[1].equals(users[2]) && groups[1].equals(groups[2])
            && status("CapPrm:")[1].replace("0", "").isEmpty());
  }

  /** Returns the fields of a line of /proc/self/status, starting with the label, or none. */
  private static String[] status(String label) {
    String status = procFile("status");
    int at = status.indexOf(label);
    return at < 0 ? new String[0] : status.substring(at, status.indexOf('\n', at)).split("\t");
  }

  /** Returns the content of a file in /proc/self, or "" if it cannot be read. */
  private static String procFile(String name) {
    try {
      File file = new File("/proc/self", name);
      return LINUX
          ? new String(ResourceSource.readAll(new FileInputStream(file), 1 << 30), "ISO-8859-1")
          : "";
    } catch (Exception notMountedOrNotGranted) {
      return "";
    }
  }
}
