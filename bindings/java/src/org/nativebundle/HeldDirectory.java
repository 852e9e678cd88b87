package org.nativebundle;

import java.io.Closeable;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HashSet;
import java.util.Set;

/**
 * A private directory that no sweep removes while the shim puts the core on disk.
 *
 * <p>Everyone else holds a directory by flock, which a JVM lacks. So the shim holds a file inside
 * it, and a sweep takes that file's lock before it removes anything. If this process dies, the
 * lock goes with it, and the next sweep clears up.
 */
final class HeldDirectory implements Closeable {
  /** How often to start again after losing a directory to a sweep. Each loss takes a new race. */
  static final int ATTEMPTS = 100;

  private static final String LOCK_NAME = "bootstrap.lock";
  private static final int OWNER_ONLY = 0700;

  private final Path path;
  private Closeable lock;
  /** Until this is set, the path may lead somewhere that is not ours to empty. */
  private boolean held;

  private HeldDirectory(Path path) {
    this.path = path;
  }

  /** Makes a directory under {@code root}, which must exist, and holds it. */
  static HeldDirectory create(Path root) throws IOException {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      Path path = root.resolve("nativebundle-" + randomHex());
      if (Host.WINDOWS) {
        Files.createDirectory(path);
      } else {
        Files.createDirectory(path, ownerOnly());
      }
      HeldDirectory directory = new HeldDirectory(path);
      if (directory.tryHold()) {
        return directory;
      }
    }
    throw new IOException("a directory made there does not stay, or is not this user's");
  }

  /** Mode 0700, built by hand because an EnumSet starts reflection. */
  static FileAttribute<Set<PosixFilePermission>> ownerOnly() {
    Set<PosixFilePermission> permissions = new HashSet<>();
    permissions.add(PosixFilePermission.OWNER_READ);
    permissions.add(PosixFilePermission.OWNER_WRITE);
    permissions.add(PosixFilePermission.OWNER_EXECUTE);
    return PosixFilePermissions.asFileAttribute(permissions);
  }

  private boolean tryHold() throws IOException {
    try {
      held = Host.WINDOWS ? holdOnWindows() : holdOnPosix();
    } catch (NoSuchFileException | FileAlreadyExistsException swept) {
      return false;
    } finally {
      if (!held) {
        close();
      }
    }
    return held;
  }

  private boolean holdOnPosix() throws IOException {
    int owner = Host.unix(path, "uid");
    if (Host.isForeign(owner)) {
      return false;
    }
    Host.setMode(path, OWNER_ONLY);
    Path file = path.resolve(LOCK_NAME);
    FileChannel channel =
        FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    lock = channel;
    try {
      // Unlike lock(), this works on a thread that has been interrupted.
      if (channel.tryLock() == null) {
        return false;
      }
    } catch (IOException noLocks) {
      // Where locks fail, nothing is swept.
    }
    if (Host.unix(path, "uid") != owner || !Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      return false;
    }
    Host.setMode(file, 0600); // a sweep must be able to open it; this also finds it gone
    return true;
  }

  private boolean holdOnWindows() throws IOException {
    Path file = path.resolve(LOCK_NAME);
    try {
      WindowsAcl.restrictToOwner(path);
      Files.createFile(file);
      lock = new FileOutputStream(file.toFile()); // java.io shares no deletion; NIO would
    } catch (IOException e) {
      // While a sweep is deleting it, a directory denies access and cannot be listed.
      if (path.toFile().list() == null) {
        return false;
      }
      throw e;
    }
    // Anything else in it was put there before the ACL took effect.
    String[] names = path.toFile().list();
    return names != null && names.length == 1;
  }

  Path path() {
    return path;
  }

  /**
   * Whether a failure came of losing the directory. Record locks belong to the process, so they do
   * not always stop the sweep of another copy of the core in this JVM.
   */
  boolean wasSwept(IOException failure) {
    return failure instanceof NoSuchFileException || !Files.exists(path.resolve(LOCK_NAME));
  }

  /** Writes a file somewhere in this directory. */
  static void write(Path file, byte[] bytes, int mode) throws IOException {
    try (OutputStream out = new FileOutputStream(file.toFile())) {
      out.write(bytes);
    }
    Host.setMode(file, mode);
  }

  /** Removes all that can be removed. A DLL that is loaded cannot, and waits for a later sweep. */
  @Override
  public void close() {
    if (Host.WINDOWS) {
      unlock(); // an open file cannot be deleted
    }
    if (held) {
      removeContent(path.toFile());
    } else {
      path.resolve(LOCK_NAME).toFile().delete();
    }
    path.toFile().delete();
    unlock();
  }

  private void unlock() {
    try {
      if (lock != null) {
        lock.close();
      }
    } catch (IOException ignored) {
      // Nothing was written to it.
    }
  }

  private static void removeContent(File directory) {
    File[] children = directory.listFiles();
    if (children == null) {
      return;
    }
    for (File child : children) {
      // A link goes with the first delete, so it is never followed.
      if (!child.delete() && Files.isDirectory(child.toPath(), LinkOption.NOFOLLOW_LINKS)) {
        removeContent(child);
        child.delete();
      }
    }
  }

  private static String randomHex() throws IOException {
    byte[] bytes = new byte[16];
    if (Host.WINDOWS) {
      new SecureRandom().nextBytes(bytes);
    } else {
      // SecureRandom reads the same device, after starting the security providers.
      try (InputStream in = new FileInputStream("/dev/urandom")) {
        if (ResourceSource.fill(in, bytes, bytes.length) != bytes.length) {
          throw new IOException("/dev/urandom gave too few bytes");
        }
      }
    }
    StringBuilder hex = new StringBuilder();
    for (byte b : bytes) {
      hex.append(Character.forDigit(b >> 4 & 0xf, 16)).append(Character.forDigit(b & 0xf, 16));
    }
    return hex.toString();
  }
}
