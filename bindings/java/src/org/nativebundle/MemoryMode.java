package org.nativebundle;

/** When libraries are loaded from memory, which only Linux can do. */
public enum MemoryMode {
  /** A {@code noexec} mount is respected. */
  NEVER,
  /** When neither the cache nor a root will do. */
  FALLBACK,
  /** No library is written to a disk. */
  ALWAYS
}
