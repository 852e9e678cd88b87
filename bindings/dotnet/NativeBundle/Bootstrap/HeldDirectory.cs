using System;
using System.IO;

namespace NativeBundle.Bootstrap;

/// <summary>A new private directory that no sweep removes, and that is removed when disposed.</summary>
internal sealed class HeldDirectory : IDisposable
{
    // Losing one race with a sweep is rare; losing them all means that the root itself is at fault.
    private const int Attempts = 32;

    public readonly string Path;

    /// <summary>Windows cannot delete a loaded DLL, so its directory is left to a later sweep.</summary>
    public bool HasLoadedLibrary;

    private readonly IDisposable _hold;

    public HeldDirectory(string root)
    {
        for (int attempt = 0; attempt < Attempts; attempt++)
        {
            Path = System.IO.Path.Join(root, "nativebundle-" + Random64Bits() + Random64Bits());
            if (!Files.MakeDirectory(Path, readableByAll: false))
            {
                continue;
            }
            IDisposable? hold = null;
            try
            {
                hold = Files.TryHold(Path);
            }
            finally
            {
                if (hold is null)
                {
                    Remove(withFiles: false); // what is there now may be someone else's
                }
            }
            if (hold is not null)
            {
                _hold = hold;
                return;
            }
        }
        throw new IOException("a directory that is made there vanishes, or belongs to someone else");
    }

    public void Dispose()
    {
        // Windows cannot delete the lock file while it is held. Elsewhere, letting go first would
        // start a race for the name.
        if (OperatingSystem.IsWindows())
        {
            _hold.Dispose();
        }
        if (!(OperatingSystem.IsWindows() && HasLoadedLibrary))
        {
            Remove(withFiles: true);
        }
        _hold.Dispose();
    }

    // A Guid comes from the OS's secure generator, but for some bits in its middle, and unlike
    // RandomNumberGenerator it does not load OpenSSL.
    private static string Random64Bits() => Guid.NewGuid().ToString("N").Remove(8, 16);

    private void Remove(bool withFiles)
    {
        try
        {
            Directory.Delete(Path, withFiles);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            // It is gone already, or else a later sweep finishes the job.
        }
    }
}
