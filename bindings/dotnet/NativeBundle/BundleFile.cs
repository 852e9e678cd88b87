using System.Runtime.InteropServices;
using NativeBundle.Interop;

namespace NativeBundle;

/// <summary>A file of an open bundle.</summary>
public sealed class BundleFile
{
    internal unsafe BundleFile(NativeFile* file)
    {
        Name = Marshal.PtrToStringUTF8(file->Name)!;
        Path = Marshal.PtrToStringUTF8(file->Path)!;
        Sha256 = Marshal.PtrToStringUTF8(file->Sha256)!;
        Size = file->Size;
        Role = file->Role;
    }

    /// <summary>Its name relative to <see cref="Bundle.Directory"/>, with forward slashes.</summary>
    public string Name { get; }

    /// <summary>Its absolute path. An on-demand file exists only after a find or a load.</summary>
    public string Path { get; }

    /// <summary>Its SHA-256, in hexadecimal. Empty if the bundle is <see cref="Bundle.Overridden"/>.</summary>
    public string Sha256 { get; }

    /// <summary>Its size in bytes.</summary>
    public long Size { get; }

    /// <summary>Why it is in the bundle.</summary>
    public BundleFileRole Role { get; }
}
