namespace NativeBundle;

/// <summary>When libraries are loaded from memory, which only Linux can do.</summary>
public enum BundleMemory
{
    /// <summary>Use <c>NATIVEBUNDLE_MEMORY</c>. If that is not set, bundled libraries are loaded from files.</summary>
    Default = 0,

    /// <summary>
    /// Always load from files, so opening fails if no folder allows execution. Unlike the default, it also forbids
    /// <c>memfd_create</c> for the core and for stub libraries.
    /// </summary>
    Never = 1,

    /// <summary>Load from memory only if neither the cache nor any temp root can be used.</summary>
    Fallback = 2,

    /// <summary>Always load from memory, so that no library is written to disk. Opening fails on Windows and macOS.</summary>
    Always = 3,
}
