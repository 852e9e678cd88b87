package org.nativebundle;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Closes the bundle of a class loader that has been collected, where the shim outlives that loader.
 *
 * <p>A thread of our own would inherit thread-locals and protection domains from whoever started
 * it, and so keep that application's loader alive for ever. Java 9's Cleaner has a thread that does
 * not. On Java 8, the next bundle to open does the work.
 */
final class Reaper extends PhantomReference<ClassLoader> implements Runnable {
  private static final ReferenceQueue<ClassLoader> COLLECTED = new ReferenceQueue<>();
  /** A reference that is not itself reachable is never queued. */
  private static final Set<Reaper> WATCHING = ConcurrentHashMap.newKeySet();
  /** A java.lang.ref.Cleaner, or null on Java 8. */
  private static final Object CLEANER = createCleaner();

  private final OpenBundle bundle;

  private Reaper(ClassLoader loader, OpenBundle bundle) {
    super(loader, COLLECTED);
    this.bundle = bundle;
  }

  static void watch(ClassLoader loader, OpenBundle bundle) {
    if (loader == ClassLoader.getSystemClassLoader()) {
      return;
    }
    Reaper reaper = new Reaper(loader, bundle);
    WATCHING.add(reaper);
    if (CLEANER != null) {
      try {
        CLEANER
            .getClass()
            .getMethod("register", Object.class, Runnable.class)
            .invoke(CLEANER, loader, reaper);
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  /** Closes what is due now, so that its libraries cannot clash with the next bundle's. */
  static void closeCollected() {
    for (Reference<?> due = COLLECTED.poll(); due != null; due = COLLECTED.poll()) {
      ((Reaper) due).run();
    }
  }

  @Override
  public void run() {
    WATCHING.remove(this);
    bundle.discard();
  }

  private static Object createCleaner() {
    try {
      return Class.forName("java.lang.ref.Cleaner").getMethod("create").invoke(null);
    } catch (ReflectiveOperationException java8) {
      return null;
    }
  }
}
