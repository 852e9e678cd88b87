package org.nativebundle;

/** When libraries are loaded from memory, which only Linux can do. */
public enum MemoryMode {
  /**
   * Libraries are loaded from files, so opening fails if no folder allows execution. Unlike the
   * default, this also forbids {@code memfd_create} for the core and for stub libraries.
   */
  NEVER,
  /** Libraries are loaded from memory only if neither the cache nor a temp folder can be used. */
  FALLBACK,
  /**
   * Libraries are always loaded from memory, and none is written to disk. Opening fails on Windows
   * and macOS. Before Java 21, it also fails unless the cache already has the core.
   */
  ALWAYS
}
