using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace NativeBundle.Interop;

/// <summary>Holds the UTF-8 strings that are passed to a native call, and frees them all together.</summary>
internal sealed unsafe class Utf8Arena : IDisposable
{
    // The addresses are boxed because .NET ships precompiled code for a list of objects, but would have to JIT one of nint.
    private readonly List<object> _blocks = [];

    public nint Text(string? text) =>
        text is not null && text.Contains('\0') ? throw Errors.NulInText(text) : Hold(Marshal.StringToCoTaskMemUTF8(text));

    /// <summary>Returns a NULL-terminated array of C strings.</summary>
    public nint List(IReadOnlyList<string> texts)
    {
        int count = texts.Count;
        nint* list = (nint*)Hold(Marshal.AllocCoTaskMem((count + 1) * sizeof(nint)));
        for (int i = 0; i < count; i++)
        {
            list[i] = Text(texts[i] ?? throw new ArgumentException("The list holds a null.", nameof(texts)));
        }
        list[count] = 0;
        return (nint)list;
    }

    public void Dispose()
    {
        foreach (object block in _blocks)
        {
            Marshal.FreeCoTaskMem((nint)block);
        }
    }

    private nint Hold(nint block)
    {
        _blocks.Add(block);
        return block;
    }
}
