using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using NativeBundle.Sources;

namespace NativeBundle.Interop;

/// <summary>
/// Answers the core's callbacks for one bundle, through which it reads the source, logs, and uses .NET's environment
/// variables. A callback must not throw, because an exception that reached the core would end the process.
/// </summary>
/// <remarks>
/// Callbacks skip tiered compilation, and optimizing them costs more than it saves, so those that every start needs use
/// NoOptimization.
/// </remarks>
internal sealed unsafe class Callbacks : IDisposable
{
    // The last text that a callback returned on this thread. One is enough, since the core copies it at once.
    [ThreadStatic]
    private static nint t_reply;

    private readonly Source _source;
    private readonly Action<BundleLogLevel, string>? _logSink;

    // The handle is weak, so that the core keeps no collectible assembly alive. The owner keeps this object alive during calls.
    private GCHandle _self;
    private Stream? _entry;
    private Exception? _failure;

    public Callbacks(Source source, Action<BundleLogLevel, string>? logSink)
    {
        _source = source;
        _logSink = logSink;
        _self = GCHandle.Alloc(this, GCHandleType.Weak);
    }

    /// <summary>Calls nb_open_source or nb_describe_source with these callbacks, and returns the new handle.</summary>
    public nint PassTo(string function, NativeOptions options, Utf8Arena arena)
    {
        options.Size = sizeof(NativeOptions);
        options.HostGetenv = CallbackAddresses.GetVariable;
        options.HostSetenv = CallbackAddresses.SetVariable;
        options.LogSink = _logSink is null ? 0 : CallbackAddresses.Log;
        options.LogUser = GCHandle.ToIntPtr(_self);
        var source = new NativeSource
        {
            Size = sizeof(NativeSource),
            User = GCHandle.ToIntPtr(_self),
            Description = arena.Text(_source.Description),
            Entries = arena.List(_source.Entries),
            Open = CallbackAddresses.Open,
            Read = CallbackAddresses.Read,
            Failure = CallbackAddresses.Explain,
            Finish = _source.CanReopen ? CallbackAddresses.Finish : 0,
        };
        nint handle;
        nint error = Core.Call(function, (nint)(&source), (nint)(&options), (nint)(&handle));
        CloseSource();
        return error == 0 ? handle : throw Core.ToException(error, _failure);
    }

    public void Dispose() => _self.Free();

    [Callback(CallConvs = [typeof(CallConvCdecl)])]
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static int Open(nint user, nint name)
    {
        Callbacks self = From(user);
        try
        {
            self._entry?.Dispose();
            self._entry = self._source.Open(Marshal.PtrToStringUTF8(name)!);
            return self._entry is null ? 0 : 1;
        }
        catch (Exception error)
        {
            self._failure = error;
            return -1;
        }
    }

    [Callback(CallConvs = [typeof(CallConvCdecl)])]
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static long Read(nint user, byte* buffer, nuint capacity)
    {
        Callbacks self = From(user);
        try
        {
            int most = (int)Math.Min(capacity, int.MaxValue);
#if NET
            return self._entry!.Read(new Span<byte>(buffer, most));
#else
            return self._entry!.Read(buffer, most);
#endif
        }
        catch (Exception error)
        {
            self._failure = error;
            return -1;
        }
    }

    [Callback(CallConvs = [typeof(CallConvCdecl)])]
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static void Finish(nint user)
    {
        try
        {
            From(user).CloseSource();
        }
        catch (Exception)
        {
            // A failure to close does not matter, because the core checks the hashes of what it has read.
        }
    }

    [Callback(CallConvs = [typeof(CallConvCdecl)])]
    public static nint Explain(nint user)
    {
        try
        {
            return Reply(From(user)._failure?.Message);
        }
        catch (Exception)
        {
            return 0;
        }
    }

    [Callback(CallConvs = [typeof(CallConvCdecl)])]
    public static void Log(nint user, BundleLogLevel level, nint message)
    {
        try
        {
            From(user)._logSink!(level, Marshal.PtrToStringUTF8(message)!);
        }
        catch (Exception)
        {
            // BundleOptions.LogSink promises that its exceptions are ignored.
        }
    }

    // On Unix, .NET keeps its own copy of the environment, and passes that copy to child processes.
    [Callback(CallConvs = [typeof(CallConvCdecl)])]
    public static nint GetVariable(nint user, nint name)
    {
        try
        {
            return Reply(Settings.Variable(Marshal.PtrToStringUTF8(name)!));
        }
        catch (OutOfMemoryException)
        {
            return 0; // the core then uses the process's own environment
        }
    }

    [Callback(CallConvs = [typeof(CallConvCdecl)])]
    public static void SetVariable(nint user, nint name, nint value)
    {
        try
        {
            Environment.SetEnvironmentVariable(Marshal.PtrToStringUTF8(name)!, Marshal.PtrToStringUTF8(value));
        }
        catch (Exception error) when (error is ArgumentException or OutOfMemoryException)
        {
            // Only Windows rejects a value. There .NET keeps no copy, and the core has already set the real variable.
        }
    }

    private static Callbacks From(nint user) => (Callbacks)GCHandle.FromIntPtr(user).Target!;

    private static nint Reply(string? text)
    {
        nint copy = Marshal.StringToCoTaskMemUTF8(text);
        Marshal.FreeCoTaskMem(t_reply);
        return t_reply = copy;
    }

    private void CloseSource()
    {
        _entry?.Dispose();
        _entry = null;
        _source.Dispose();
    }
}
