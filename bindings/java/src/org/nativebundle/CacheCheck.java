package org.nativebundle;

/** How a file that is already in the cache is checked. */
public enum CacheCheck {
  /** Every byte, at every open. Trusted keys force this. */
  HASH,
  /** Once, and again if its inode, size or change time differs. */
  STAMP
}
