namespace NativeBundle;

/// <summary>How a file that is already in the cache is checked.</summary>
public enum BundleCacheCheck
{
    /// <summary>As <c>NATIVEBUNDLE_CACHE_CHECK</c> says, or else <see cref="Hash"/>.</summary>
    Default = 0,

    /// <summary>Every byte, at every open. Trusted keys force this.</summary>
    Hash = 1,

    /// <summary>Once, and again if its inode, size or change time differs.</summary>
    Stamp = 2,
}
