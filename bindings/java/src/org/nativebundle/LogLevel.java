package org.nativebundle;

/** How much to log. Each level includes those after it. */
public enum LogLevel {
  /** Every step. */
  DEBUG,
  /** What was chosen and loaded. */
  INFO,
  /** What works, but perhaps not as meant. This is the default. */
  WARN,
  /** Failures. */
  ERROR,
  /** Nothing. */
  OFF
}
