namespace NativeBundle;

/// <summary>When libraries are loaded from memory, which only Linux can do.</summary>
public enum BundleMemory
{
    /// <summary>As <c>NATIVEBUNDLE_MEMORY</c> says, or else <see cref="Never"/>.</summary>
    Default = 0,

    /// <summary>A <c>noexec</c> mount is respected.</summary>
    Never = 1,

    /// <summary>When neither the cache nor a root will do.</summary>
    Fallback = 2,

    /// <summary>No library is written to a disk.</summary>
    Always = 3,
}
