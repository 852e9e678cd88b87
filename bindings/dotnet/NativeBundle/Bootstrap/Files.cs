using System;

namespace NativeBundle.Bootstrap;

/// <summary>What the bootstrap needs of the file system, and System.IO does not offer.</summary>
internal static class Files
{
    public const string OwnedByAnother = "belongs to another user";
    public const string WritableByOthers = "can be written by other users";
    public const string IsLink = "is a link";

    /// <summary>
    /// Creates one directory that only this user can write. Returns false if the name is taken.
    /// </summary>
    public static bool MakeDirectory(string path, bool readableByAll) => OperatingSystem.IsWindows()
        ? WindowsFiles.MakeDirectory(path, readableByAll)
        : PosixFiles.MakeDirectory(path, readableByAll);

    /// <summary>
    /// Keeps sweeps off a directory that we made. Returns null if one got there first, so that the
    /// directory is going, gone, or by now someone else's.
    /// </summary>
    public static IDisposable? TryHold(string directory) => OperatingSystem.IsWindows()
        ? WindowsFiles.TryHold(directory)
        : PosixFiles.TryHold(directory);

    /// <summary>Why code must not be loaded through this path; null if it may be, or is missing.</summary>
    public static string? WhyUnsafe(string path) => OperatingSystem.IsWindows()
        ? WindowsFiles.WhyUnsafe(path)
        : PosixFiles.WhyUnsafe(path);
}
