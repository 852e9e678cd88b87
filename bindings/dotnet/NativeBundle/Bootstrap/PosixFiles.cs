using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Runtime.Versioning;
using Microsoft.Win32.SafeHandles;

namespace NativeBundle.Bootstrap;

/// <summary><see cref="Files"/> on Linux and macOS.</summary>
[UnsupportedOSPlatform("windows")]
internal static class PosixFiles
{
    public const UnixFileMode OwnerOnly = UnixFileMode.UserRead | UnixFileMode.UserWrite | UnixFileMode.UserExecute;

    public const UnixFileMode ReadableByAll = OwnerOnly
        | UnixFileMode.GroupRead | UnixFileMode.GroupExecute | UnixFileMode.OtherRead | UnixFileMode.OtherExecute;

    private const int TypeMask = 0xF000;
    private const int DirectoryType = 0x4000;
    private const int LinkType = 0xA000;

    public static bool MakeDirectory(string path, bool readableByAll)
    {
        int wanted = (int)(readableByAll ? ReadableByAll : OwnerOnly);
        int error = Libc.MakeDirectory(path, wanted);
        if (error != 0)
        {
            return error == Libc.Exists ? false : throw new IOException(Marshal.GetPInvokeErrorMessage(error));
        }
        if (IsOurDirectory(path, out int mode) && (mode & wanted) != wanted)
        {
            GiveBackWhatUmaskTook(path, (UnixFileMode)wanted);
        }
        return true;
    }

    public static IDisposable? TryHold(string directory)
    {
        int error = Libc.Open(directory, out int descriptor);
        if (error != 0)
        {
            return error == Libc.NoEntry ? null : throw new IOException(Marshal.GetPInvokeErrorMessage(error));
        }
        var hold = new SafeFileHandle(descriptor, ownsHandle: true);

        // Any other failure means a file system without locks, where nothing is swept. Nobody else can
        // make a directory of ours, so one that is still there is the one that we have locked.
        if (Libc.LockShared(descriptor) != Libc.WouldBlock && IsOurDirectory(directory, out _))
        {
            return hold;
        }
        hold.Dispose();
        return null;
    }

    public static string? WhyUnsafe(string path) =>
        !Libc.LinkStatus(path, out int mode, out uint owner) ? null
        : (mode & TypeMask) == LinkType ? Files.IsLink
        : !IsTrusted(owner) ? Files.OwnedByAnother
        : (mode & (int)(UnixFileMode.GroupWrite | UnixFileMode.OtherWrite)) != 0 ? Files.WritableByOthers
        : null;

    private static bool IsOurDirectory(string path, out int mode) =>
        Libc.LinkStatus(path, out mode, out uint owner)
        && (mode & TypeMask) == DirectoryType
        && IsTrusted(owner);

    // Some mounts, such as CIFS, show every file as root's.
    private static bool IsTrusted(uint owner) => owner == 0 || owner == Libc.EffectiveUser();

    private static void GiveBackWhatUmaskTook(string directory, UnixFileMode mode)
    {
        try
        {
            File.SetUnixFileMode(directory, mode);
        }
        catch (FileNotFoundException)
        {
            // It was swept, which the attempt to hold it will show.
        }
    }
}
