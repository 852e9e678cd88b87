using System;
using System.IO;

namespace NativeBundle.Bootstrap;

/// <summary>The core's place in a cache. A good copy there is used without writing anything.</summary>
internal static class CoreCache
{
    /// <summary>
    /// Returns zero, and adds the reason to <paramref name="tried"/>, if the cache cannot be written or
    /// loaded from. Throws if it is unsafe.
    /// </summary>
    public static nint TryLoad(CoreImage core, string cache, ref string tried)
    {
        try
        {
            cache = Path.TrimEndingDirectorySeparator(Path.GetFullPath(cache));
            CreateWithParents(cache);
            cache = Directory.ResolveLinkTarget(cache, returnFinalTarget: true)?.FullName ?? cache;
            RequireSafe(cache);

            string file = Path.GetFullPath(core.Name, cache);
            string directory = Path.GetDirectoryName(file)!;
            RequireSafe(directory);
            RequireSafe(file);
            if (!core.IsAt(file))
            {
                Publish(core, cache, directory, file);
            }
            return CoreLoader.LoadFile(file);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException or ArgumentException)
        {
            tried += Errors.Detail("tried", cache + " (the cache): " + error.Message);
            return 0;
        }
    }

    // A rename leaves the old file's bytes alone for processes that have it mapped. Racing processes
    // all bring the same bytes, so it does not matter whose rename comes last, or fails.
    private static void Publish(CoreImage core, string cache, string directory, string file)
    {
        using var staging = new HeldDirectory(cache, core.FileName);
        core.WriteTo(staging.FilePath, readableByAll: true);
        Files.MakeDirectory(directory, readableByAll: true);
        try
        {
            File.Move(staging.FilePath, file, overwrite: true);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            // Windows cannot replace a DLL that the winner has loaded.
            if (!core.IsAt(file))
            {
                throw;
            }
        }
    }

    private static void CreateWithParents(string folder)
    {
        if (!Directory.Exists(folder) && Path.GetDirectoryName(folder) is string parent)
        {
            CreateWithParents(parent);
            Files.MakeDirectory(folder, readableByAll: false);
        }
    }

    private static void RequireSafe(string path)
    {
        if (Files.WhyUnsafe(path) is string reason)
        {
            throw Errors.UnsafeCache(path, reason);
        }
    }
}
