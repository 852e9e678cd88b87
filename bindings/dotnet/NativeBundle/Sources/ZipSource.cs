using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;

namespace NativeBundle.Sources;

/// <summary>Reads a bundle from a ZIP archive, whose entries may be stored or deflated.</summary>
internal sealed class ZipSource(string description, ZipArchive archive, Func<Stream>? reopen) : Source(description, List(archive))
{
    private ZipArchive? _archive = archive;

    public override bool CanReopen => reopen is not null;

    /// <summary>Opens an archive. A borrowed stream belongs to the user, so it is asked for only once and is never closed.</summary>
    public static Source Of(string description, Func<Stream> open, bool borrowed = false)
    {
        try
        {
            return new ZipSource(description, Read(open(), borrowed), borrowed ? null : open);
        }
        catch (Exception error) when (error is InvalidDataException or IOException or UnauthorizedAccessException)
        {
            throw Errors.Unreadable(description, error);
        }
    }

    public override Stream? Open(string entry)
    {
        _archive ??= Read(reopen!(), borrowed: false);
        ZipArchiveEntry? found = _archive.GetEntry(entry) ?? _archive.GetEntry(entry.Replace('/', '\\'));
#if NET
        const int ManifestLimit = 16 << 20;
        if (found is not null && entry.EndsWith("/manifest.json", StringComparison.Ordinal) && found.Length <= ManifestLimit)
        {
            return Checked(found);
        }
#endif
        return found?.Open();
    }

    public override void Dispose()
    {
        _archive?.Dispose();
        _archive = null;
        base.Dispose();
    }

    private static ZipArchive Read(Stream stream, bool borrowed)
    {
        try
        {
            var archive = new ZipArchive(stream, ZipArchiveMode.Read, leaveOpen: borrowed);
            _ = archive.Entries; // this reads the central directory, which may be damaged
            return archive;
        }
        catch when (!borrowed)
        {
            stream.Dispose();
            throw;
        }
    }

#if NET
    // The manifest's hashes protect the other entries, but a manifest that carries no hash of its own is protected only
    // by the ZIP's CRC-32. ZipArchive does not check the CRC-32, and in .NET Standard does not even expose it.
    private static MemoryStream Checked(ZipArchiveEntry entry)
    {
        using Stream stream = entry.Open();
        byte[] manifest = new byte[entry.Length];
        int length = stream.ReadAtLeast(manifest, manifest.Length, throwOnEndOfStream: false);
        return length == manifest.Length && Crc32.Of(manifest) == entry.Crc32
            ? new MemoryStream(manifest)
            : throw new InvalidDataException("it fails its CRC-32");
    }
#endif

    private static List<string> List(ZipArchive archive)
    {
        List<string> entries = [];
        foreach (ZipArchiveEntry entry in archive.Entries)
        {
            // Old Windows tools write backslashes. A damaged name may hold a NUL, which a C string cannot.
            entries.Add(entry.FullName.Replace('\\', '/').Replace('\0', '?'));
        }
        return entries;
    }
}
