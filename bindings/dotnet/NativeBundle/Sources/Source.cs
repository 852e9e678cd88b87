using System;
using System.Collections.Generic;
using System.IO;

namespace NativeBundle.Sources;

/// <summary>Where a bundle's entries come from: entry name in, bytes out.</summary>
internal abstract class Source(string description, IReadOnlyList<string> entries) : IDisposable
{
    /// <summary>What the name of each of a bundle's entries starts with.</summary>
    public const string Prefix = "META-INF/nativebundle/";

    /// <summary>Names the source in messages.</summary>
    public readonly string Description = description;

    public readonly IReadOnlyList<string> Entries = entries;

    /// <summary>Opens it anew, after this has been disposed. Null if it does not last.</summary>
    public Func<Source>? Reopen { get; set; }

    /// <summary>Null if there is no such entry.</summary>
    public abstract Stream? Open(string entry);

    public virtual void Dispose()
    {
    }
}
