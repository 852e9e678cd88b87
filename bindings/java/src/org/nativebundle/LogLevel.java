package org.nativebundle;

/** How much to log. Each level includes those after it. */
public enum LogLevel {
  /** Logs every step. */
  DEBUG,
  /** Logs what was chosen and loaded. */
  INFO,
  /** Logs anything that works but may not be what you intended. This is the default. */
  WARN,
  /** Logs only errors. No message has this level, since failures are thrown. */
  ERROR,
  /** Logs nothing. */
  OFF
}
