using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Threading;

namespace NativeBundle.Bootstrap;

/// <summary>
/// Loads the core before the first bundle is opened. It uses a copy beside the app or in the cache if there is one.
/// Otherwise it writes the core to a private directory under a temp root, or to memory.
/// </summary>
internal sealed class CoreLoader(CoreImage core, Settings settings)
{
    private enum Place { Memory, AppFolder, Cache, Root, CacheAsRoot }

    private nint _library;

    // The error message's list of the places that have failed, each with its reason.
    private string _tried = "";
    private bool _rootIsFull;

    // Set once a security policy has refused a newly written core. Writing it elsewhere would fail too.
    private PolicyRefusal? _refusal;

    /// <summary>Whether the core was loaded from the cache, and so need not be put there.</summary>
    public bool FoundInCache { get; private set; }

    public nint Load()
    {
        bool alwaysInMemory = settings.Memory == "ALWAYS";
        // On Windows the shim cannot check who may write to a folder, so it tries the cache only as a last resort.
        bool loaded = (alwaysInMemory && Try(Place.Memory, "memory"))
            || (!OperatingSystem.IsLinux() && TryAppFolder())
            || (!OperatingSystem.IsWindows() && Try(Place.Cache, settings.Cache))
            || (!alwaysInMemory && (TryRoots() || TryLastResorts()));
        return loaded ? _library : throw (_refusal is null ? Errors.NoRoot(_tried) : Errors.RefusedByPolicy(_refusal, _tried));
    }

    // The project property NativeBundleLooseCores puts a core in the app's folder, so that it can be signed.
    private bool TryAppFolder() =>
        AppContext.BaseDirectory is { Length: > 0 } folder && File.Exists(Path.Combine(folder, core.Name)) && Try(Place.AppFolder, folder);

    // A root in which another user could swap our directory comes last, as it does in the core.
    private bool TryRoots() =>
        settings.Tmpdir.Length == 0 && !OperatingSystem.IsWindows() && Libc.LetsOthersRename(settings.HostTmpdir)
            ? TryOtherRoots() || TryFirstRoot()
            : TryFirstRoot() || TryOtherRoots();

    private bool TryFirstRoot() => Try(Place.Root, settings.Tmpdir.Length != 0 ? settings.Tmpdir : settings.HostTmpdir);

    private bool TryOtherRoots()
    {
        // A temp root may be full of directories that dead processes left, and only the core can remove those. So if
        // the first root is full, the core is loaded from elsewhere, even if the user has allowed only that root.
        bool firstIsFull = _rootIsFull;
        string[] roots = settings.Tmpdir.Length != 0 && !firstIsFull ? []
            : OperatingSystem.IsWindows() ? [Settings.UserCaches]
            : OperatingSystem.IsMacOS() ? ["/var/tmp", Settings.UserCaches]
            : [Settings.Variable("XDG_RUNTIME_DIR") ?? "", "/var/tmp", Settings.UserCaches, "/dev/shm"];
        return Array.Exists(roots, root => root != settings.HostTmpdir && Try(Place.Root, root))
            || (firstIsFull && settings.Memory != "NEVER" && Try(Place.Memory, "memory"));
    }

    private bool TryLastResorts() =>
        (OperatingSystem.IsWindows() && Try(Place.Cache, settings.Cache))
        || Try(Place.CacheAsRoot, settings.Cache)
        || (settings.Memory == "FALLBACK" && Try(Place.Memory, "memory"));

    private bool Try(Place place, string folder)
    {
        // After a refusal, only an installed copy, which may be signed, or the cache, which the policy may allow, is tried.
        bool isInstalled = place is Place.AppFolder or Place.Cache;
        if (folder.Length == 0 || (_refusal is not null && !isInstalled && place != Place.CacheAsRoot))
        {
            return false;
        }
        try
        {
            _library = place switch
            {
                Place.Memory => LoadFile(core.WriteToMemory()),
                Place.AppFolder => LoadCopy(Path.Combine(folder, core.Name)),
                Place.Cache => LoadCopy(FindInCache(folder)),
                Place.Root => UnpackAndLoad(Path.GetFullPath(folder)),
                _ => UnpackAndLoad(RootIn(folder)),
            };
            if (_library == 0)
            {
                _tried += Errors.Detail("tried", folder + ": its runtime is not the one in this program");
                return false;
            }
            FoundInCache = place == Place.Cache;
            return true;
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException or ArgumentException)
        {
            _tried += Errors.Detail("tried", folder + ": " + (place != Place.Root || Directory.Exists(folder) || File.Exists(folder) ? error.Message : "does not exist"));
            _rootIsFull |= IsDiskFull(error);
            if (!isInstalled && error.InnerException is DllNotFoundException loadError)
            {
                _refusal = PolicyRefusal.In(loadError.Message) ?? _refusal;
            }
            return false;
        }
    }

    private string FindInCache(string cache)
    {
        string root = RootIn(cache);
        string path = Path.Combine(root, core.Name);
        bool usable = OperatingSystem.IsWindows()
            ? File.Exists(path)
            : Libc.IsSafeFromOtherUsers(root + "/.") && Libc.IsSafeFromOtherUsers(Path.GetDirectoryName(path)!) && Libc.IsSafeFromOtherUsers(path);
        return usable ? path : throw new IOException("it has no runtime that is safe from other users");
    }

    /// <summary>Loads an existing copy of the core. Returns zero if the file differs from the embedded core.</summary>
    private nint LoadCopy(string path)
    {
        // On Windows, keeping the file open stops anyone from changing it between the check and the load.
        using FileStream? guard = OperatingSystem.IsWindows() ? File.OpenRead(path) : null;
        return core.IsSameAs(path) ? LoadFile(Path.GetFullPath(path)) : 0;
    }

    private nint UnpackAndLoad(string root)
    {
        using var directory = new LockedDirectory(root, core.FileName);
        core.WriteTo(directory.FilePath);
        nint library = LoadFile(directory.FilePath);
        directory.FileIsLoaded = true;
        return library;
    }

    /// <summary>Returns the cache folder for use as a temp root, or its nearest existing ancestor if it does not exist yet.</summary>
    private static string RootIn(string cache)
    {
        string folder = Path.TrimEndingDirectorySeparator(Path.GetFullPath(cache));
        if (Directory.Exists(folder))
        {
            return OperatingSystem.IsWindows() || Libc.IsSafeFromOtherUsers(folder + "/.") ? folder : throw new IOException("other users can change it");
        }
        while (!Directory.Exists(folder) && Path.GetDirectoryName(folder) is string above)
        {
            folder = above;
        }
        return folder;
    }

    private static bool IsDiskFull(Exception error)
    {
        const int HandleDiskFull = 39, DiskFull = 112, DiskQuotaExceeded = 1295;
        return OperatingSystem.IsWindows()
            ? (error.HResult & 0xFFFF) is HandleDiskFull or DiskFull or DiskQuotaExceeded
            : error.Message.Contains("No space left") || error.Message.Contains("quota");
    }

    private static nint LoadFile(string path)
    {
        const int MayExecute = 1; // X_OK
        for (int pause = 10; ; pause *= 2)
        {
            try
            {
                return OperatingSystem.IsWindows()
                    ? NativeLibrary.Load(path, typeof(CoreLoader).Assembly, DllImportSearchPath.System32)
                    : NativeLibrary.Load(path);
            }
            catch (Exception error) when (error is DllNotFoundException or BadImageFormatException)
            {
                bool byPolicy = PolicyRefusal.In(error.Message) is not null;
                if (OperatingSystem.IsWindows() && !byPolicy && error is DllNotFoundException && pause < 500)
                {
                    Thread.Sleep(pause); // a virus scanner may keep a new file open for a moment
                    continue;
                }
                // The file has its execute bit, so if access(X_OK) fails, the cause is a noexec mount or a sandbox.
                bool noexec = !byPolicy && !OperatingSystem.IsWindows() && Libc.Try("access", path, MayExecute) < 0;
                // The OS loader's own message is the last line, after .NET's general advice.
                string message = error.Message.TrimEnd();
                throw new IOException(noexec ? "mounted noexec" : message.Substring(message.LastIndexOf('\n') + 1), error);
            }
        }
    }
}
