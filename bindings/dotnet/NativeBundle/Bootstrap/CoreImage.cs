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

    public ReadOnlySpan<byte> Bytes => new(_bytes, _length);

    public void WriteTo(string path)
    {
        using SafeFileHandle file = File.OpenHandle(path, FileMode.CreateNew, FileAccess.Write);
        Write(file);
        if (!OperatingSystem.IsWindows())
        {
            File.SetUnixFileMode(file, UnixFileMode.UserRead | UnixFileMode.UserExecute);
        }
    }

    /// <summary>Returns the path of a sealed file that lies in no folder, and lasts as long as the process.</summary>
    public string WriteToMemory()
    {
        const int SealableAndClosedOnExec = 3, AddSeals = 1033, EverySeal = 15;
        int descriptor = Libc.Checked(OperatingSystem.IsLinux() && Libc.Has("memfd_create")
            ? Libc.Call("memfd_create", FileName, SealableAndClosedOnExec)
            : throw new IOException("it takes Linux, with musl or glibc 2.27 or later"));
        using var file = new SafeFileHandle(descriptor, ownsHandle: false);
        Write(file);
        Libc.Call("fcntl", descriptor, AddSeals, EverySeal);
        // The loader knows libraries by their paths, and the core never spells one this way.
        return "/proc/self/./fd/" + ((uint)descriptor).ToString((string?)null, null);
    }

    /// <summary>Its copy in a cache. On Windows, nobody can change that while it is open.</summary>
    public FileStream OpenInCache(string cache)
    {
        string path = Path.GetFullPath(Name, cache);
        if (File.Exists(path) && (OperatingSystem.IsWindows() || (Libc.IsSafe(cache + "/.") && Libc.IsSafe(Path.GetDirectoryName(path)!) && Libc.IsSafe(path))))
        {
            FileStream file = File.OpenRead(path);
            if (file.Length == _length && Bytes.SequenceEqual(File.ReadAllBytes(path)))
            {
                return file;
            }
            file.Dispose();
        }
        throw new IOException("it has no runtime that is whole, and safe from other users");
    }

    private void Write(SafeFileHandle file)
    {
        string crc = Crc32.Of(Bytes).ToString("x8", null); // naming any culture would load ICU
        if (!Name.EndsWith(crc + "/" + FileName, StringComparison.Ordinal))
        {
            throw Errors.DamagedCore(Name);
        }
        // The kernel would answer with SIGXFSZ, which ends the process.
        nuint* limit = stackalloc nuint[4];
        if (!OperatingSystem.IsWindows() && (int)Libc.Call("getrlimit", 1, (nint)limit) == 0 && limit[0] < (nuint)_length)
        {
            throw new IOException("this process has a file size limit (ulimit -f) that is too low");
        }
        RandomAccess.Write(file, Bytes, 0);
    }

    // RuntimeInformation.RuntimeIdentifier will not do: a distribution's build of .NET gives its own
    // name there, such as alpine.3.20-x64.
    private static string CurrentPlatform()
    {
        string system =
            OperatingSystem.IsLinux() ? (Libc.Has("gnu_get_libc_version") ? "linux" : "linux-musl")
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
