package org.nativebundle;

import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** The core's place in a cache folder. Not for Windows. */
final class CoreCache {
  private static final int FOR_EVERYONE = 0755;
  private static final int OTHERS_WRITE = 0022;
  private static final int TYPE_MASK = 0170000;
  private static final int TYPE_LINK = 0120000;

  private final String bundle;
  private final CoreFile core;
  private final Path cache;
  private final Path directory;
  private final Path file;

  /** Creates {@code folder} if it is missing. {@code bundle} is only for messages. */
  CoreCache(String bundle, CoreFile core, Path folder) throws IOException {
    this.bundle = bundle;
    this.core = core;
    createMissing(folder);
    cache = folder.toRealPath();
    directory = cache.resolve(core.folder());
    file = directory.resolve(core.name());
  }

  private static void createMissing(Path folder) throws IOException {
    if (Files.isDirectory(folder) || folder.getParent() == null) {
      return;
    }
    createMissing(folder.getParent());
    try {
      Files.createDirectory(folder, HeldDirectory.ownerOnly());
      Host.setMode(folder, 0700);
    } catch (IOException e) {
      if (!Files.isDirectory(folder)) {
        throw e;
      }
    }
  }

  /** Returns the checked file. It writes only if that is missing or damaged. */
  Path obtain() throws IOException {
    if (!isIntact()) {
      publish();
      if (!isIntact()) {
        throw new IOException("the runtime does not stay intact there");
      }
    }
    return file;
  }

  private boolean isIntact() throws IOException {
    try {
      requireSafe(cache);
      requireSafe(directory);
      requireSafe(file);
      if (!Files.isRegularFile(file)) {
        return false;
      }
      try (InputStream in = new FileInputStream(file.toFile())) {
        return core.readIfIntact(in) != null;
      }
    } catch (NoSuchFileException | FileNotFoundException missing) {
      return false;
    }
  }

  private void requireSafe(Path path) throws IOException {
    int mode = Host.unix(path, "mode");
    String fault;
    if ((mode & TYPE_MASK) == TYPE_LINK) {
      fault = " is a link";
    } else if (!Host.hasTrustedOwner(path)) {
      fault = " belongs to another user";
    } else if ((mode & OTHERS_WRITE) != 0) {
      fault = " can be written by other users";
    } else {
      return;
    }
    throw NativeBundleError.of(
        ErrorCode.UNSAFE_CACHE,
        bundle,
        "the cache is not safe to load code from: " + path + fault
            + NativeBundleError.detail(
                "fix", "set NATIVEBUNDLE_CACHE to a folder that only this user or root can write"),
        null);
  }

  /** Others only ever see a whole file, and one that some process has mapped is never written. */
  private void publish() throws IOException {
    try (HeldDirectory held = HeldDirectory.create(cache)) {
      Path stagedDirectory = Files.createDirectory(held.path().resolve(core.folder()));
      Host.setMode(stagedDirectory, FOR_EVERYONE);
      Path stagedFile = stagedDirectory.resolve(core.name());
      HeldDirectory.write(stagedFile, core.bytes(), FOR_EVERYONE);
      try {
        Files.move(stagedDirectory, directory, StandardCopyOption.ATOMIC_MOVE);
      } catch (IOException taken) {
        if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
          throw taken;
        }
        if (!isIntact()) {
          Files.move(stagedFile, file, StandardCopyOption.ATOMIC_MOVE);
        }
      }
    }
  }
}
