namespace NativeBundle;

/// <summary>Why a file is in a bundle.</summary>
public enum BundleFileRole
{
    /// <summary>A library that <see cref="Bundle.Load()"/> loads.</summary>
    Entry = 0,

    /// <summary>A library that is there because another needs it.</summary>
    Dependency = 1,

    /// <summary>A library that waits to be asked for.</summary>
    Plugin = 2,

    /// <summary>A file that is only unpacked.</summary>
    Data = 3,
}
