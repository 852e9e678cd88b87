using System;
using System.Collections.Generic;
using System.IO;

namespace NativeBundle.Sources;

/// <summary>Reads a bundle from a folder that holds META-INF.</summary>
internal sealed class FolderSource(string description, string folder) : Source(description, List(description, folder))
{
    public override Stream? Open(string entry)
    {
        string path = Path.Combine(folder, entry);
        return File.Exists(path) ? new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.Read, bufferSize: 1) : null;
    }

    private static List<string> List(string description, string folder)
    {
        List<string> entries = [];
        try
        {
            if (Directory.Exists(Path.Combine(folder, Prefix)))
            {
                Add(Prefix, 2); // the two levels are <bundle>/<platform>
            }
            return entries;
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            throw Errors.Unreadable(description, error);
        }

        void Add(string below, int depth)
        {
            foreach (string path in Directory.GetFileSystemEntries(Path.Combine(folder, below)))
            {
                string entry = below + Path.GetFileName(path);
                if (!Directory.Exists(path))
                {
                    entries.Add(entry);
                }
                else if (depth > 0)
                {
                    Add(entry + "/", depth - 1);
                }
            }
        }
    }
}
