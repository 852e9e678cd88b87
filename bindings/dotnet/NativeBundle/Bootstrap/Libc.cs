using System;
using System.Runtime.InteropServices;
using System.Text;

namespace NativeBundle.Bootstrap;

/// <summary>
/// The C library that this process runs on: glibc, musl or macOS's. Its functions are taken from the
/// process's global scope, where a DllImport would search folders for a file whose name varies.
/// A call that can fail returns zero or errno.
/// </summary>
internal static unsafe class Libc
{
    public const int NoEntry = 2;
    public const int Exists = 17;

    public static int WouldBlock => OperatingSystem.IsMacOS() ? 35 : 11;

    public static bool IsGlibc() => Find("gnu_get_libc_version") != 0;

    public static bool IsSetUserId()
    {
        const nuint AtSecure = 23;
        return OperatingSystem.IsLinux()
            ? ((delegate* unmanaged<nuint, nuint>)Find("getauxval"))(AtSecure) != 0
            : OperatingSystem.IsMacOS() && ((delegate* unmanaged<int>)Find("issetugid"))() != 0;
    }

    public static uint EffectiveUser() => ((delegate* unmanaged<uint>)Find("geteuid"))();

    public static int MakeDirectory(string path, int mode) => CallOnPath("mkdir", path, mode, out _);

    public static bool CanExecute(string path)
    {
        const int ExecuteOk = 1;
        return CallOnPath("access", path, ExecuteOk, out _) == 0;
    }

    /// <summary>Opens for reading. It never waits, and no child process inherits the descriptor.</summary>
    public static int Open(string path, out int descriptor)
    {
        int closeOnExecAndNonBlock = OperatingSystem.IsMacOS() ? 0x1000000 | 0x4 : 0x80000 | 0x800;
        return CallOnPath("open", path, closeOnExecAndNonBlock, out descriptor);
    }

    public static int LockShared(int descriptor)
    {
        const int SharedAndNonBlocking = 1 | 4;
        return ((delegate* unmanaged<int, int, int>)Find("flock"))(descriptor, SharedAndNonBlocking) == 0
            ? 0
            : Marshal.GetLastSystemError();
    }

    /// <summary>Two fields of lstat's result. Returns false if there is nothing to see at the path.</summary>
    public static bool LinkStatus(string path, out int mode, out uint owner)
    {
        bool x64 = RuntimeInformation.ProcessArchitecture == Architecture.X64;
        bool macOS = OperatingSystem.IsMacOS();
        (int modeOffset, int ownerOffset) = macOS ? (4, 16) : x64 ? (24, 28) : (16, 24);

        // Before 2.33, glibc has only __lxstat, which takes the version of the struct first.
        nint lstat = Find(macOS && x64 ? "lstat$INODE64" : "lstat");
        int result;
        fixed (byte* name = Encoding.UTF8.GetBytes(path + "\0"), status = new byte[256])
        {
            result = lstat != 0
                ? ((delegate* unmanaged<byte*, byte*, int>)lstat)(name, status)
                : ((delegate* unmanaged<int, byte*, byte*, int>)Find("__lxstat"))(x64 ? 1 : 0, name, status);
            mode = *(ushort*)(status + modeOffset);
            owner = *(uint*)(status + ownerOffset);
        }
        return result == 0;
    }

    private static int CallOnPath(string function, string path, int argument, out int result)
    {
        fixed (byte* name = Encoding.UTF8.GetBytes(path + "\0"))
        {
            result = ((delegate* unmanaged<byte*, int, int>)Find(function))(name, argument);
            return result >= 0 ? 0 : Marshal.GetLastSystemError();
        }
    }

    private static nint Find(string name)
    {
        NativeLibrary.TryGetExport(NativeLibrary.GetMainProgramHandle(), name, out nint address);
        return address;
    }
}
