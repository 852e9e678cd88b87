using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace NativeBundle.Bootstrap;

/// <summary>
/// The core for this process's platform: the resource core-[platform]-[crc32]/[file] of this assembly.
/// </summary>
internal sealed unsafe class CoreImage
{
    private const string Prefix = "core-";
    private const int CrcDigits = 8;

    /// <summary>The resource's name, which is also the core's path inside a cache.</summary>
    public readonly string Name;

    public readonly string FileName;

    private readonly byte* _bytes;
    private readonly int _length;

    public CoreImage()
    {
        Assembly shim = typeof(CoreImage).Assembly;
        string platform = CurrentPlatform();
        List<string> others = [];
        foreach (string resource in shim.GetManifestResourceNames())
        {
            if (!resource.StartsWith(Prefix, StringComparison.Ordinal))
            {
                continue;
            }
            int slash = resource.IndexOf('/', StringComparison.Ordinal);
            string its = resource[Prefix.Length..(slash - CrcDigits - 1)];
            if (its == platform)
            {
                // A resource is part of the assembly's image, so it stays put after its stream is gone.
                using var stream = (UnmanagedMemoryStream)shim.GetManifestResourceStream(resource)!;
                _bytes = stream.PositionPointer;
                _length = (int)stream.Length;
                Name = resource;
                FileName = resource[(slash + 1)..];
                return;
            }
            others.Add(its);
        }
        throw Errors.NoCore(platform, others);
    }

    /// <summary>Writes a new file that only its owner can change.</summary>
    public void WriteTo(string path, bool readableByAll)
    {
        var bytes = new ReadOnlySpan<byte>(_bytes, _length);
        string crc = Crc32.Of(bytes).ToString("x8", null); // naming any culture would load ICU
        if (!Name.EndsWith(crc + "/" + FileName, StringComparison.Ordinal))
        {
            throw Errors.DamagedCore(Name);
        }
        using SafeFileHandle file = File.OpenHandle(path, FileMode.CreateNew, FileAccess.Write);
        RandomAccess.Write(file, bytes, 0);
        if (!OperatingSystem.IsWindows())
        {
            File.SetUnixFileMode(file, readableByAll ? PosixFiles.ReadableByAll : PosixFiles.OwnerOnly);
        }
        else if (readableByAll)
        {
            WindowsFiles.LetEveryoneRead(path);
        }
    }

    /// <summary>Compares the bytes themselves, which is quicker than a CRC-32 and proves more.</summary>
    public bool IsAt(string path)
    {
        var file = new FileInfo(path);
        return file.Exists && file.Length == _length
            && new ReadOnlySpan<byte>(_bytes, _length).SequenceEqual(File.ReadAllBytes(path));
    }

    // RuntimeInformation.RuntimeIdentifier will not do: a distribution's build of .NET gives its own
    // name there, such as alpine.3.20-x64.
    private static string CurrentPlatform()
    {
        string system =
            OperatingSystem.IsLinux() ? (Libc.IsGlibc() ? "linux" : "linux-musl")
            : OperatingSystem.IsWindows() ? "win"
            : OperatingSystem.IsMacOS() ? "osx"
            : RuntimeInformation.RuntimeIdentifier.Split('-')[0];
        return system + RuntimeInformation.ProcessArchitecture switch
        {
            Architecture.X64 => "-x64",
            Architecture.Arm64 => "-arm64",
            Architecture other => "-" + other.ToString().ToLowerInvariant(),
        };
    }
}
