package org.nativebundle;

import java.lang.invoke.MethodHandles;

/** A bundle could not be opened or loaded. The message says what failed, why, and what to do. */
public final class NativeBundleError extends UnsatisfiedLinkError {
  private static final long serialVersionUID = 1L;
  private static final int DETAIL_COLUMN = 14;

  /** Why the call failed. */
  private final ErrorCode code;

  NativeBundleError(ErrorCode code, String message, Throwable cause) {
    super(message);
    this.code = code;
    initCause(cause);
  }

  /**
   * Returns why the call failed. Codes are stable; messages are not.
   *
   * @return the code
   */
  public ErrorCode code() {
    return code;
  }

  /** An error that the shim found, in the form that the core gives its own. */
  static NativeBundleError of(ErrorCode code, String bundle, String why, Throwable cause) {
    String message = "cannot load bundle \"" + bundle + "\" (" + Host.platform() + "): " + why;
    return new NativeBundleError(code, message, cause);
  }

  static NativeBundleError weakLookup(String bundle, MethodHandles.Lookup lookup) {
    return of(
        ErrorCode.INVALID_ARGUMENT,
        bundle,
        "the lookup " + lookup + " cannot act for its class"
            + detail("fix", "pass MethodHandles.lookup(), as it is"),
        null);
  }

  /** The resource with this platform's core is not there. */
  static NativeBundleError noCore(String bundle, String platform, String resource) {
    String artifact = "org.nativebundle:nativebundle:" + CoreIndex.RELEASE + ":core-" + platform;
    boolean builtIn = CoreIndex.BUILT_IN.contains(" " + platform + " ");
    String fix = builtIn ? "have the build copy nativebundle.jar's resources, or add " : "add ";
    return of(
        builtIn ? ErrorCode.DAMAGED : ErrorCode.NO_PLATFORM,
        bundle,
        (builtIn ? resource + " is missing" : "its runtime is not part of nativebundle.jar")
            + detail("fix", fix + artifact + " to the class path"),
        null);
  }

  /** One labelled line to append to a message. */
  static String detail(String label, String text) {
    StringBuilder line = new StringBuilder("\n  ").append(label).append(": ");
    while (line.length() < DETAIL_COLUMN) {
      line.append(' ');
    }
    return line.append(text).toString();
  }
}
