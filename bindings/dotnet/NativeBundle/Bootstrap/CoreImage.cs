using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

namespace NativeBundle.Bootstrap;

/// <summary>
/// The bytes of the core for this process's platform, from the resource core-[platform]-[crc32]/[file]. The CRC-32 does
/// not cover any <see cref="CodeSignature"/>. If the shim has no core for the platform, this looks in the other loaded
/// assemblies, where the package NativeBundle.Cores may have embedded one.
/// </summary>
internal sealed unsafe class CoreImage
{
    private const string Prefix = "core-";
    private const int CrcDigits = 8;

    /// <summary>The resource's name, which is also the core's path inside a cache.</summary>
    public readonly string Name;

    public readonly string FileName;

    public readonly byte* Bytes;
    public readonly int Length;

    public CoreImage()
    {
        string platform = CurrentPlatform();
#if NET
        Assembly holder = typeof(CoreImage).Assembly;
#else
        Assembly holder = typeof(Cores.Holder).Assembly;
#endif
        List<string> others = [];
        Name = Find(holder, platform, others) ?? FindElsewhere(platform, others, out holder);
        FileName = Path.GetFileName(Name);
        // A resource is part of the assembly's mapped image, so the pointer stays valid after the stream is disposed.
        using var stream = (UnmanagedMemoryStream)holder.GetManifestResourceStream(Name)!;
        Bytes = stream.PositionPointer;
        Length = (int)stream.Length;
    }

    public void WriteTo(string path)
    {
        const int OwnerReadsAndExecutes = 0x140; // mode 0500
        Write(path, FileMode.CreateNew);
        if (!OperatingSystem.IsWindows())
        {
            Libc.Checked(Libc.Try("chmod", path, OwnerReadsAndExecutes));
        }
    }

    /// <summary>Writes the core to a sealed memfd, which lasts as long as the process, and returns its path.</summary>
    public string WriteToMemory()
    {
        const int SealableAndClosedOnExec = 3, AddSeals = 1033, EverySeal = 15; // MFD_* flags, F_ADD_SEALS, F_SEAL_*
        int descriptor = Libc.Checked(OperatingSystem.IsLinux() && Libc.Has("memfd_create")
            ? Libc.Try("memfd_create", FileName, SealableAndClosedOnExec)
            : throw new IOException("it takes Linux, with musl or glibc 2.27 or later"));
        // The OS loader identifies libraries by path, and the core loads them as /proc/[pid]/fd/N. Spelling this path
        // differently ensures that no bundled library is ever mistaken for the core.
        string path = "/proc/self/./fd/" + ((uint)descriptor).ToString((string?)null, null);
        Write(path, FileMode.Open);
        Libc.Call("fcntl", descriptor, AddSeals, EverySeal);
        return path;
    }

    /// <summary>Returns whether a file is this core, apart from any code signature.</summary>
    public bool IsSameAs(string path) =>
        OperatingSystem.IsLinux() ? HasSameBytes(path) : CodeSignature.RemoveFrom(File.ReadAllBytes(path)).SequenceEqual(CodeSignature.RemoveFrom(ToArray()));

    /// <summary>Returns the resource name of a platform's core, or null. Other platforms that it sees are added to the list.</summary>
    private static string? Find(Assembly assembly, string platform, List<string> others)
    {
        foreach (string resource in assembly.GetManifestResourceNames())
        {
            int length = resource.LastIndexOf('/') - CrcDigits - 1 - Prefix.Length;
            if (length > 0 && resource.StartsWith(Prefix, StringComparison.Ordinal) && resource.Contains("nativebundle_core."))
            {
                string itsPlatform = resource.Substring(Prefix.Length, length);
                if (itsPlatform == platform)
                {
                    return resource;
                }
                others.Add(itsPlatform);
            }
        }
        return null;
    }

    // The shim uses only a core's C ABI, so a core from another release works too.
    private static string FindElsewhere(string platform, List<string> others, out Assembly holder)
    {
        foreach (Assembly assembly in AppDomain.CurrentDomain.GetAssemblies())
        {
            if (!assembly.IsDynamic && Find(assembly, platform, []) is string resource)
            {
                holder = assembly;
                return resource;
            }
        }
        throw Errors.NoCore(platform, others);
    }

    private byte[] ToArray()
    {
        byte[] copy = new byte[Length];
        Marshal.Copy((nint)Bytes, copy, 0, Length);
        return copy;
    }

    // This uses the C library, because opening the process's first FileStream takes longer than the whole comparison.
    private bool HasSameBytes(string path)
    {
        const int ChunkSize = 32768;
        int descriptor = Libc.OpenToRead(path);
        if (descriptor < 0)
        {
            return false;
        }
        byte* chunk = stackalloc byte[ChunkSize];
        int same = 0, count;
        while ((count = (int)Libc.Call("read", descriptor, (nint)chunk, ChunkSize)) > 0
            && count <= Length - same && (int)Libc.Call("memcmp", (nint)chunk, (nint)(Bytes + same), count) == 0)
        {
            same += count;
        }
        Libc.Call("close", descriptor);
        return count == 0 && same == Length;
    }

    private void Write(string path, FileMode mode)
    {
        byte[] bytes = ToArray();
        byte[] unsigned = OperatingSystem.IsLinux() ? bytes : CodeSignature.RemoveFrom(bytes);
        string crc = Crc32.Of(unsigned).ToString("x8", null); // passing any culture would load ICU, which is slow
        if (!Name.EndsWith(crc + "/" + FileName, StringComparison.Ordinal))
        {
            throw Errors.DamagedCore(Name);
        }
        const int FileSizeLimit = 1; // RLIMIT_FSIZE
        // A write past that limit would raise SIGXFSZ, which ends the process.
        nuint* limit = stackalloc nuint[4];
        if (!OperatingSystem.IsWindows() && (int)Libc.Call("getrlimit", FileSizeLimit, (nint)limit) == 0 && limit[0] < (nuint)Length)
        {
            throw new IOException("this process has a file size limit (ulimit -f) that is too low");
        }
        using var file = new FileStream(path, mode, FileAccess.Write, FileShare.Read, 1);
        file.Write(bytes, 0, Length);
    }

    // RuntimeInformation.RuntimeIdentifier cannot be used, because a Linux distribution's build of .NET returns its own
    // name there, such as alpine.3.20-x64.
    private static string CurrentPlatform()
    {
        string system =
            OperatingSystem.IsLinux() ? (Libc.Has("gnu_get_libc_version") ? "linux" : "linux-musl")
            : OperatingSystem.IsWindows() ? "win"
            : OperatingSystem.IsMacOS() ? "osx"
            : RuntimeInformation.OSDescription.Split(' ')[0].ToLowerInvariant();
        return system + RuntimeInformation.ProcessArchitecture switch
        {
            Architecture.X64 => "-x64",
            Architecture.Arm64 => "-arm64",
            Architecture other => "-" + other.ToString().ToLowerInvariant(),
        };
    }
}
