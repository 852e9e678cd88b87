package org.nativebundle;

/** Why a call failed. These are the codes of the C ABI, in its order; more may be added. */
public enum ErrorCode {
  /** The call itself is wrong. */
  INVALID_ARGUMENT,
  /** The caller's class loader has no such bundle. */
  NO_BUNDLE,
  /** The bundle could not be read. */
  IO,
  /** The bundle is malformed, fails a hash or is past a limit. */
  DAMAGED,
  /** The bundle needs a later release of this library. */
  NEWER_FORMAT,
  /** The bundle is not the version that was asked for. */
  WRONG_VERSION,
  /** The bundle, or this library, has nothing for this process's platform. */
  NO_PLATFORM,
  /** This host lacks something that each variant needs. */
  NO_VARIANT,
  /** There is no folder to unpack into. */
  NO_ROOT,
  /** Someone else owns the cache, or can write to it. */
  UNSAFE_CACHE,
  /** No trusted key signed the bundle. Only C and C++ programs check signatures. */
  UNTRUSTED,
  /** The bundle has no library or file of that name. */
  NO_LIBRARY,
  /** The name fits several libraries, or several differing bundles. */
  AMBIGUOUS,
  /** A different library of the same name is already loaded. */
  CLASH,
  /** The OS loader or the JVM refused a library. */
  LOAD_FAILED,
  /** The library has no such symbol. */
  NO_SYMBOL,
  /** The bundle was closed. */
  CLOSED,
  /** Memory or another resource of the process ran out. */
  INTERNAL
}
