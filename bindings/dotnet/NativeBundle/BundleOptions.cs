using System;
using System.Collections.Generic;

namespace NativeBundle;

/// <summary>How to open a bundle.</summary>
/// <remarks>
/// An option that is not set gets its value from its <c>NATIVEBUNDLE_</c> environment variable, or else from the
/// property in the app's project file. An empty string turns a setting off, and overrides both.
/// </remarks>
public sealed class BundleOptions
{
    /// <summary>Refuse any other version of the bundle.</summary>
    public string? Version { get; init; }

    /// <summary>The temp root to unpack under. If it is set, no other is tried.</summary>
    public string? Tmpdir { get; init; }

    /// <summary>A folder that keeps the files between runs. The value <c>user</c> means the user's own cache folder.</summary>
    public string? Cache { get; init; }

    /// <summary>How files that are already in the cache are checked.</summary>
    public BundleCacheCheck CacheCheck { get; init; }

    /// <summary>When to load libraries from memory, on Linux.</summary>
    public BundleMemory Memory { get; init; }

    /// <summary>Force a variant: <c>cpu</c>, or <c>speech=cpu</c> for one bundle.</summary>
    public string? Variant { get; init; }

    /// <summary>Take a bundle's files from a folder, unchecked: <c>speech=/src/build</c>.</summary>
    public string? Override { get; init; }

    /// <summary>More folders in which to look for system libraries.</summary>
    public IReadOnlyList<string>? SystemSearch { get; init; }

    /// <summary>
    /// Ed25519 public keys, as PEM text. One of them must have signed the bundle, and an empty list is
    /// an error. It implies <see cref="RefuseSystemCopies"/>.
    /// </summary>
    public IReadOnlyList<string>? TrustedKeys { get; init => field = value is null ? null : [.. value]; }

    /// <summary>Fail if the program or LD_PRELOAD overrides a symbol of a bundled library.</summary>
    public bool RefuseSystemCopies { get; init; }

    /// <summary>The lowest level that is logged. The default is <see cref="BundleLogLevel.Warn"/>.</summary>
    public BundleLogLevel? Log { get; init; }

    /// <summary>
    /// Receives the core's log instead of stderr, on the thread that opens or loads. Its exceptions are ignored.
    /// </summary>
    public Action<BundleLogLevel, string>? LogSink { get; init; }

    /// <summary>Whether any option is set that has no effect on a bundle which is already open.</summary>
    internal bool AffectsOpening =>
        (Tmpdir ?? Cache ?? Variant ?? Override) is not null || Memory != BundleMemory.Default || CacheCheck != BundleCacheCheck.Default
        || SystemSearch is not null || Log is not null || LogSink is not null;
}
