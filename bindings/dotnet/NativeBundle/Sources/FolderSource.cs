using System;
using System.Collections.Generic;
using System.IO;

namespace NativeBundle.Sources;

/// <summary>A folder that holds META-INF.</summary>
internal sealed class FolderSource(string folder) : Source(folder, List(folder))
{
    public override Stream? Open(string entry)
    {
        string path = Path.Join(Description, entry);
        return File.Exists(path)
            ? new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.Read, bufferSize: 0)
            : null;
    }

    private static List<string> List(string folder)
    {
        List<string> entries = [];
        string bundles = Path.Join(folder, Prefix);
        if (!Directory.Exists(bundles))
        {
            return entries;
        }
        var search = new EnumerationOptions
        {
            RecurseSubdirectories = true,
            MaxRecursionDepth = 2, // <bundle>/<platform>
            IgnoreInaccessible = false,
        };
        try
        {
            foreach (string file in Directory.EnumerateFiles(bundles, "*", search))
            {
                entries.Add(Path.GetRelativePath(folder, file).Replace(Path.DirectorySeparatorChar, '/'));
            }
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            throw Errors.Unreadable(folder, error);
        }
        return entries;
    }
}
