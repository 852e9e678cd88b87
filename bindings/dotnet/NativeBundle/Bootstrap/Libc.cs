using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;

namespace NativeBundle.Bootstrap;

/// <summary>
/// The C library that this process runs on: glibc, musl or macOS's. Its functions are taken from the
/// process's global scope, where a DllImport would search folders for a file whose name varies.
/// </summary>
internal static unsafe class Libc
{
    public static bool Has(string function) => Find(function) != 0;

    public static nint Call(string function, nint first = 0, nint second = 0, nint third = 0) =>
        Find(function) is nint address and not 0
            ? ((delegate* unmanaged<nint, nint, nint, nint>)address)(first, second, third)
            : throw new IOException("the C library lacks " + function);

    /// <summary>Returns the function's result, or minus errno.</summary>
    public static int Call(string function, string path, int argument)
    {
        var call = (delegate* unmanaged<byte*, int, int>)Find(function);
        fixed (byte* name = Encoding.UTF8.GetBytes(path + "\0"))
        {
            int result = call(name, argument);
            return result >= 0 ? result : -Marshal.GetLastSystemError();
        }
    }

    public static int Checked(int result) => result >= 0 ? result : throw new IOException(Marshal.GetPInvokeErrorMessage(-result));

    /// <summary>AT_SECURE, as in the core.</summary>
    public static bool IsSetUserId() => (int)(OperatingSystem.IsLinux() ? Call("getauxval", 23) : Call("issetugid")) != 0;

    /// <summary>Whether it is there, is no link, and only this user or root can change it.</summary>
    public static bool IsSafe(string path)
    {
        const int TypeMask = 0xF000, Link = 0xA000, OthersWrite = 0x12;
        uint* status = stackalloc uint[64]; // flags, mode, owner, and more
        fixed (byte* name = Encoding.UTF8.GetBytes(path + "\0"))
        {
            return LinkStatus(name, status) == 0 && (status[1] & TypeMask) != Link && (status[1] & OthersWrite) == 0
                && (status[2] == 0 || status[2] == (uint)Call("geteuid"));
        }
    }

    // .NET's own wrapper has one layout for every CPU and C library, which lstat has not.
    [DllImport("libSystem.Native", EntryPoint = "SystemNative_LStat")]
    [DefaultDllImportSearchPaths(DllImportSearchPath.SafeDirectories)]
    private static extern int LinkStatus(byte* path, uint* status);

    private static nint Find(string name) =>
        NativeLibrary.TryGetExport(NativeLibrary.GetMainProgramHandle(), name, out nint address) ? address : 0;
}
