using System;
using System.IO;

namespace NativeBundle.Bootstrap;

/// <summary>
/// A new private directory for one file. No sweep removes it, and it is removed when disposed.
/// </summary>
internal sealed class HeldDirectory : IDisposable
{
    // Losing one race with a sweep is rare; losing them all means that the root itself is at fault.
    private const int Attempts = 32;

    /// <summary>Where to create the file.</summary>
    public readonly string FilePath;

    /// <summary>Windows cannot delete a loaded DLL, so its directory is left to a later sweep.</summary>
    public bool FileIsLoaded;

    private readonly string _path;
    private readonly IDisposable _hold;

    public HeldDirectory(string root, string fileName)
    {
        for (int attempt = 0; attempt < Attempts; attempt++)
        {
            _path = Path.Join(root, "nativebundle-" + Random64Bits() + Random64Bits());
            if (!Files.MakeDirectory(_path, readableByAll: false))
            {
                continue;
            }
            IDisposable? hold = null;
            try
            {
                hold = Files.TryHold(_path);
            }
            finally
            {
                if (hold is null)
                {
                    Remove(file: null); // what is there now may be someone else's
                }
            }
            if (hold is not null)
            {
                _hold = hold;
                FilePath = Path.Join(_path, fileName);
                return;
            }
        }
        throw new IOException("a directory that is made there vanishes, or belongs to someone else");
    }

    public void Dispose()
    {
        // On Windows the hold is a file inside, which goes when it is let go. Elsewhere, letting go
        // first would start a race for the name.
        if (OperatingSystem.IsWindows())
        {
            _hold.Dispose();
        }
        if (!(OperatingSystem.IsWindows() && FileIsLoaded))
        {
            Remove(FilePath);
        }
        _hold.Dispose();
    }

    // A Guid comes from the OS's secure generator, but for some bits in its middle, and unlike
    // RandomNumberGenerator it does not load OpenSSL.
    private static unsafe string Random64Bits()
    {
        var random = Guid.NewGuid();
        uint* parts = (uint*)&random;
        return parts[0].ToString("x8", null) + parts[3].ToString("x8", null);
    }

    // Not a recursive delete, whose enumerator would have to be compiled first.
    private void Remove(string? file)
    {
        try
        {
            if (file is not null)
            {
                File.Delete(file);
            }
            Directory.Delete(_path);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            // It is gone already, or else a later sweep finishes the job.
        }
    }
}
