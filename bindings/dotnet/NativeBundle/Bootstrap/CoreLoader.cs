using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Threading;

namespace NativeBundle.Bootstrap;

/// <summary>
/// Puts the core on disk and loads it, under the core's own rules for roots, privacy and leftovers.
/// What a killed process leaves here, the core sweeps at a later start.
/// </summary>
internal static class CoreLoader
{
    public static nint Load(Settings settings)
    {
        var core = new CoreImage();

        // A core is never unloaded, so the copies of this assembly that plug-ins bring share one.
        string key = "NativeBundle." + core.Name;
        if (AppContext.GetData(key) is nint shared)
        {
            return shared;
        }
        string tried = "";
        nint library = settings.Cache.Length != 0 ? CoreCache.TryLoad(core, settings.Cache, ref tried) : 0;
        if (library == 0)
        {
            library = LoadFromRoots(core, settings, tried);
        }
        AppContext.SetData(key, library);
        return library;
    }

    /// <summary>Loads a file. If the loader refuses, throws an IOException with the reason.</summary>
    public static nint LoadFile(string path) => NativeLibrary.TryLoad(path, out nint library) ? library : Retry(path);

    private static nint LoadFromRoots(CoreImage core, Settings settings, string tried)
    {
        string first = settings.Tmpdir.Length != 0 ? settings.Tmpdir : settings.HostTmpdir;
        nint library = TryRoot(core, first, ref tried);
        if (library == 0 && settings.Tmpdir.Length == 0)
        {
            foreach (string root in FallbackRoots())
            {
                if (library == 0 && root.Length != 0 && root != first)
                {
                    library = TryRoot(core, root, ref tried);
                }
            }
        }
        return library != 0 ? library : throw Errors.NoRoot(tried);
    }

    private static nint TryRoot(CoreImage core, string root, ref string tried)
    {
        try
        {
            using var directory = new HeldDirectory(Path.GetFullPath(root), core.FileName);
            core.WriteTo(directory.FilePath, readableByAll: false);
            nint library = LoadFile(directory.FilePath);
            directory.FileIsLoaded = true;
            return library;
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException or ArgumentException)
        {
            tried += Errors.Detail("tried", root + ": " + (Path.Exists(root) ? error.Message : "does not exist"));
            return 0;
        }
    }

    private static string[] FallbackRoots()
    {
        if (OperatingSystem.IsWindows())
        {
            return [Settings.Variable("LOCALAPPDATA")];
        }
        string home = Settings.Variable("HOME");
        if (OperatingSystem.IsMacOS())
        {
            return ["/var/tmp", home.Length != 0 ? home + "/Library/Caches" : ""];
        }
        string cache = Settings.Variable("XDG_CACHE_HOME");
        if (cache.Length == 0 && home.Length != 0)
        {
            cache = home + "/.cache";
        }
        return [Settings.Variable("XDG_RUNTIME_DIR"), "/var/tmp", cache, "/dev/shm"];
    }

    private static nint Retry(string path)
    {
        // On Windows, a virus scanner holds a new file for a moment.
        for (int pause = 10; ; pause *= 2)
        {
            try
            {
                return NativeLibrary.Load(path);
            }
            catch (DllNotFoundException) when (OperatingSystem.IsWindows() && pause < 500)
            {
                Thread.Sleep(pause);
            }
            catch (Exception error) when (error is DllNotFoundException or BadImageFormatException)
            {
                // The file's mode allows execution, so only its mount can forbid it. Otherwise the
                // loader's own words are the last line, after .NET's general advice.
                throw new IOException(
                    !OperatingSystem.IsWindows() && !Libc.CanExecute(path)
                        ? "mounted noexec"
                        : error.Message.TrimEnd().Split('\n')[^1],
                    error);
            }
        }
    }
}
