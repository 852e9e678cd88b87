using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using NativeBundle.Sources;

namespace NativeBundle.Interop;

/// <summary>Serves a source to the core as an nb_source. No exception may leave a callback.</summary>
/// <remarks>Callbacks are exempt from tiered compilation, and optimizing these costs more than it saves.</remarks>
internal sealed unsafe class SourceCallbacks : IDisposable
{
    private readonly Source _source;
    private readonly Utf8Arena _arena;
    private GCHandle _self;
    private Stream? _entry;

    public SourceCallbacks(Source source, Utf8Arena arena)
    {
        _source = source;
        _arena = arena;
        _self = GCHandle.Alloc(this);
    }

    /// <summary>What the source last threw.</summary>
    public Exception? Failure { get; private set; }

    public NativeSource ToNative() => new()
    {
        Size = sizeof(NativeSource),
        User = GCHandle.ToIntPtr(_self),
        Description = _arena.Text(_source.Description),
        Entries = _arena.List(_source.Entries),
        Open = &Open,
        Read = &Read,
        Failure = &Explain,
    };

    public void Dispose()
    {
        _self.Free();
        _entry?.Dispose();
    }

    [UnmanagedCallersOnly]
    [MethodImpl(MethodImplOptions.NoOptimization)]
    private static int Open(nint user, nint name)
    {
        var self = (SourceCallbacks)GCHandle.FromIntPtr(user).Target!;
        try
        {
            self._entry?.Dispose();
            self._entry = self._source.Open(Marshal.PtrToStringUTF8(name)!);
            return self._entry is null ? 0 : 1;
        }
        catch (Exception error)
        {
            self.Failure = error;
            return -1;
        }
    }

    [UnmanagedCallersOnly]
    [MethodImpl(MethodImplOptions.NoOptimization)]
    private static long Read(nint user, byte* buffer, nuint capacity)
    {
        var self = (SourceCallbacks)GCHandle.FromIntPtr(user).Target!;
        try
        {
            return self._entry!.Read(new Span<byte>(buffer, (int)Math.Min(capacity, int.MaxValue)));
        }
        catch (Exception error)
        {
            self.Failure = error;
            return -1;
        }
    }

    [UnmanagedCallersOnly]
    [MethodImpl(MethodImplOptions.NoOptimization)]
    private static nint Explain(nint user)
    {
        var self = (SourceCallbacks)GCHandle.FromIntPtr(user).Target!;
        try
        {
            return self._arena.Text(self.Failure?.Message);
        }
        catch (Exception)
        {
            return 0;
        }
    }
}
