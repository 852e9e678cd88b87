package org.nativebundle;

/** Takes the log in place of standard error. */
@FunctionalInterface
public interface LogSink {
  /**
   * Takes one message, on the thread that is opening or loading. Whatever it throws is dropped.
   *
   * @param level the message's level, never {@link LogLevel#OFF}
   * @param message the text, which can have several lines
   */
  void log(LogLevel level, String message);
}
