using System;
using System.Collections.Generic;
using System.IO;

namespace NativeBundle.Sources;

/// <summary>A place from which the core reads a bundle. An entry here is a file, as in a ZIP.</summary>
internal abstract class Source(string description, IReadOnlyList<string> entries) : IDisposable
{
    /// <summary>The prefix of every entry's name.</summary>
    public const string Prefix = "META-INF/nativebundle/";

    /// <summary>Names the source in messages.</summary>
    public readonly string Description = description;

    public readonly IReadOnlyList<string> Entries = entries;

    /// <summary>Whether <see cref="Open"/> still works after <see cref="Dispose"/>, so that the core can unpack files later.</summary>
    public virtual bool CanReopen => true;

    /// <summary>Opens an entry. Returns null if there is none of that name.</summary>
    public abstract Stream? Open(string entry);

    /// <summary>Closes any file that the source has open.</summary>
    public virtual void Dispose()
    {
    }
}
