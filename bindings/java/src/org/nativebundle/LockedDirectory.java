package org.nativebundle;

import java.io.Closeable;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

/**
 * The private directory that {@link Bootstrap} writes the core into. Other processes sweep the temp
 * root, which removes unlocked directories, so this holds a lock on bootstrap.lock until closed.
 */
final class LockedDirectory implements Closeable {
  final File path;
  private final File lockFile;
  // On Windows, a file opened with java.io cannot be deleted by others. With NIO it could be.
  private FileOutputStream lock;
  private File file;

  private LockedDirectory(File root) throws IOException {
    path = new File(root, randomName());
    lockFile = new File(path, "bootstrap.lock");
    // Other users may be able to write here until we set the mode, so we create files exclusively.
    Files.createDirectory(path.toPath());
  }

  /** The name need not be unguessable, because creating the directory fails if it exists. */
  static String randomName() {
    // A sweep recognizes only names with 32 hex digits. Setting the top bit ensures 16 here.
    String digits = Long.toHexString(new Random().nextLong() | Long.MIN_VALUE);
    return "nativebundle-" + digits + digits;
  }

  static LockedDirectory create(File root) throws IOException {
    // Retry, because another process's sweep can remove the directory before we lock it.
    for (int attempt = 1; ; attempt++) {
      LockedDirectory directory = new LockedDirectory(root.getAbsoluteFile());
      try {
        return directory.restrictAndLock();
      } catch (IOException e) {
        directory.close();
        if (attempt == 100) {
          throw e;
        }
      }
    }
  }

  private LockedDirectory restrictAndLock() throws IOException {
    restrict(path.toPath());
    lock = new FileOutputStream(createExclusively(lockFile));
    if (!Host.WINDOWS && (!tryLock() || !Host.isSafeFromOtherUsers(path) || !lockFile.exists())) {
      throw new IOException("a directory made there does not stay, or is not this user's");
    }
    return this;
  }

  private boolean tryLock() {
    try {
      return lock.getChannel().tryLock() != null; // unlike lock(), it ignores an interrupt
    } catch (IOException noLocks) {
      return true; // a file system without locks is never swept
    }
  }

  File newFile(String name) throws IOException {
    file = new File(path, name);
    return createExclusively(file);
  }

  private static File createExclusively(File name) throws IOException {
    if (!name.createNewFile()) {
      throw new IOException(name + " is already there");
    }
    restrict(name.toPath());
    return name;
  }

  private static void restrict(Path made) throws IOException {
    if (!Host.WINDOWS) {
      Files.setAttribute(made, "unix:mode", 0700); // whatever the umask
    } else if (Files.isDirectory(made)) {
      WindowsAcl.restrictToOwner(made);
    }
  }

  /** Removes the directory. Windows cannot delete a loaded DLL, so a later sweep removes that. */
  @Override
  public void close() throws IOException {
    if (file != null) {
      file.delete();
    }
    if (lock != null) {
      lock.close();
    }
    lockFile.delete();
    path.delete();
  }
}
