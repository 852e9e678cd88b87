using System;
using System.IO;
using System.Runtime.InteropServices;
using NativeBundle.Interop;

namespace NativeBundle.Bootstrap;

/// <summary>
/// Calls the process's C library: glibc, musl or macOS's. Functions are looked up in the global scope, because a
/// DllImport would need the library's file name, which varies.
/// </summary>
internal static unsafe class Libc
{
    public const int Lazy = 1; // RTLD_LAZY
    private const int OthersWrite = 0x12; // S_IWGRP | S_IWOTH

    public static int NoLoad => OperatingSystem.IsMacOS() ? 0x10 : 4; // RTLD_NOLOAD

    public static bool Has(string function) => Find(function) != 0;

    public static nint Call(string function, nint first = 0, nint second = 0, nint third = 0) =>
        Find(function) is nint address and not 0
            ? ((delegate* unmanaged[Cdecl]<nint, nint, nint, nint>)address)(first, second, third)
            : throw new IOException("the C library lacks " + function);

    /// <summary>Calls a function that sets errno. Returns its result, or the negated errno if it fails.</summary>
    public static int Try(string function, nint first, nint second)
    {
        // Both addresses are fetched first, because anything that runs after the call, even the JIT, could change errno.
        var call = (delegate* unmanaged[Cdecl]<nint, nint, int>)Find(function);
        int* errno = (int*)Call(OperatingSystem.IsMacOS() ? "__error" : "__errno_location");
        int result = call(first, second);
        return result >= 0 ? result : -*errno;
    }

    public static int Try(string function, string path, int argument)
    {
        using var arena = new Utf8Arena();
        return Try(function, arena.Text(path), argument);
    }

    /// <summary>Returns a descriptor, or the negated errno. The flags are O_CLOEXEC and O_NONBLOCK.</summary>
    public static int OpenToRead(string path) => Try("open", path, OperatingSystem.IsMacOS() ? 0x1000004 : 0x80800);

    public static int Checked(int result) => result >= 0 ? result : throw new IOException(Marshal.PtrToStringUTF8(Call("strerror", -result)));

    /// <summary>Calls dlopen, and gives dlerror's message if there is one.</summary>
    public static nint OpenLibrary(string file, int flags, out string? error)
    {
        using var arena = new Utf8Arena();
        var lastError = (delegate* unmanaged[Cdecl]<nint>)Find("dlerror");
        lastError(); // if the runtime first prepared this call after dlopen, that could clear the error
        nint handle = Call("dlopen", arena.Text(file), flags);
        error = Marshal.PtrToStringUTF8(lastError());
        return handle;
    }

    /// <summary>Returns whether the process gained privileges when it started. Like the core, it reads AT_SECURE (23) on Linux.</summary>
    public static bool IsSetUserId() => (int)(OperatingSystem.IsLinux() ? Call("getauxval", 23) : Call("issetugid")) != 0;

    /// <summary>Returns whether a file exists, is no symlink, and can be changed only by this user or root.</summary>
    public static bool IsSafeFromOtherUsers(string path)
    {
        const int TypeMask = 0xF000, Link = 0xA000; // S_IFMT, S_IFLNK
        uint* status = stackalloc uint[64];
        using var arena = new Utf8Arena();
        return ReadStatus((byte*)arena.Text(path), status, out uint mode, out uint owner) && (mode & TypeMask) != Link
            && (mode & OthersWrite) == 0 && (owner == 0 || owner == (uint)Call("geteuid"));
    }

    /// <summary>Returns whether a folder lets its group or anyone write, and lacks the sticky bit.</summary>
    public static bool LetsOthersRename(string folder)
    {
        const int Sticky = 0x200; // S_ISVTX
        uint* status = stackalloc uint[64];
        using var arena = new Utf8Arena();
        try
        {
            return ReadStatus((byte*)arena.Text(folder + "/."), status, out uint mode, out _) && (mode & OthersWrite) != 0 && (mode & Sticky) == 0;
        }
        catch (IOException)
        {
            return false; // trying the folder will say what is wrong
        }
    }

#if NET
    private static bool ReadStatus(byte* path, uint* status, out uint mode, out uint owner)
    {
        bool found = LinkStatus(path, status) == 0;
        mode = status[1];
        owner = status[2];
        return found;
    }

    // Unlike lstat, .NET's wrapper has one struct layout for every CPU and C library. It starts with flags, mode and uid.
    [DllImport("libSystem.Native", EntryPoint = "SystemNative_LStat")]
    [DefaultDllImportSearchPaths(DllImportSearchPath.SafeDirectories)]
    private static extern int LinkStatus(byte* path, uint* status);
#else
    // Linux uses statx, since only its struct has one layout everywhere. The indices below select the mode and the uid.
    private static bool ReadStatus(byte* path, uint* status, out uint mode, out uint owner)
    {
        // AT_FDCWD, AT_SYMLINK_NOFOLLOW, and STATX_TYPE | STATX_MODE | STATX_UID
        const int WorkingDirectory = -100, NoFollow = 0x100, TypeModeAndOwner = 0xB;
        bool macOS = OperatingSystem.IsMacOS();
        int result = macOS ? (int)Call(Has("lstat$INODE64") ? "lstat$INODE64" : "lstat", (nint)path, (nint)status)
            : Has("statx") ? ((delegate* unmanaged[Cdecl]<int, byte*, int, int, uint*, int>)Find("statx"))(WorkingDirectory, path, NoFollow, TypeModeAndOwner, status)
            : throw new IOException("Mono needs glibc 2.28 or musl 1.2.5, for statx");
        mode = ((ushort*)status)[macOS ? 2 : 14];
        owner = status[macOS ? 4 : 5];
        return result == 0;
    }
#endif

    public static nint Find(string name) =>
        NativeLibrary.TryGetExport(NativeLibrary.GetMainProgramHandle(), name, out nint address) ? address : 0;
}
