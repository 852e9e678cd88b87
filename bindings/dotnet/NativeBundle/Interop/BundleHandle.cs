using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.InteropServices;
using NativeBundle.Sources;

namespace NativeBundle.Interop;

/// <summary>Owns an nb_bundle of the C ABI, and wraps the calls on it. It is released only once no call is using it.</summary>
internal sealed unsafe class BundleHandle : SafeHandle
{
    private readonly Callbacks _callbacks;

    [SuppressMessage("Usage", "CA1816", Justification = "The garbage collector must not close a bundle.")]
    public BundleHandle(Source source, string? name, BundleOptions? options, IReadOnlyList<string>? trustedKeys)
        : base(IntPtr.Zero, ownsHandle: true)
    {
        // A program may keep only the directory's path, so the garbage collector must not close the bundle.
        GC.SuppressFinalize(this);
        var settings = new Settings(options);
        Core.Start(settings);

        using var arena = new Utf8Arena();
        var nativeOptions = new NativeOptions
        {
            Name = arena.Text(name),
            Version = arena.Text(options?.Version),
            HostTmpdir = arena.Text(settings.HostTmpdir),
            SystemSearch = options?.SystemSearch is null ? 0 : arena.List(options.SystemSearch),
            TrustedKeys = trustedKeys is null ? 0 : arena.List(trustedKeys),
            RefuseSystemCopies = options is { RefuseSystemCopies: true } ? 1 : 0,
            Settings = arena.List(settings.Lines),
        };
        _callbacks = new Callbacks(source, options?.LogSink);
        try
        {
            SetHandle(_callbacks.PassTo("nb_open_source", nativeOptions, arena));
        }
        catch
        {
            _callbacks.Dispose();
            throw;
        }
    }

    public override bool IsInvalid => handle == IntPtr.Zero;

    public void LoadEntries()
    {
        using var use = new Use(this);
        nint error = Core.Call("nb_bundle_load_entries", handle);
        if (error != 0)
        {
            throw Core.ToException(error);
        }
    }

    /// <summary>Loads a library and returns the OS's handle. Returns zero if the bundle lacks it and it is not required.</summary>
    public nint Load(string name, bool required, out string path)
    {
        path = "";
        using var use = new Use(this);
        nint error = CallWithName("nb_bundle_load", name, out nint library);
        if (error != 0)
        {
            BundleException failure = Core.ToException(error);
            return required || failure.Code != BundleErrorCode.NoLibrary ? throw failure : 0;
        }
        nint native = Core.Call("nb_library_native_handle", library);
        path = Marshal.PtrToStringUTF8(Core.Call("nb_library_path", library))!;
        Core.Call("nb_library_release", library);

        // The caller may pass the handle to NativeLibrary.Free. That must not drop the core's reference, on which bound
        // P/Invokes rely, so this takes one more reference for the caller. If the path leads to a different library,
        // that reference is of no use and is released.
        if (NativeLibrary.TryLoad(path, out nint reference) && reference != native)
        {
            NativeLibrary.Free(reference);
        }
        return native;
    }

    /// <summary>Returns the code with which <see cref="Find"/> would fail, or zero.</summary>
    public BundleErrorCode FindError(string name)
    {
        using var use = new Use(this);
        nint error = CallWithName("nb_bundle_find", name, out _);
        BundleErrorCode code = Core.CodeOf(error);
        Core.Call("nb_error_free", error);
        return code;
    }

    public BundleFile Find(string name)
    {
        using var use = new Use(this);
        nint error = CallWithName("nb_bundle_find", name, out nint file);
        return error == 0 ? new BundleFile((NativeFile*)file) : throw Core.ToException(error);
    }

    /// <summary>Calls a function such as nb_bundle_file for each index, and converts the structs that it returns.</summary>
    public List<T> List<T>(string function, Func<nint, T> convert)
    {
        using var use = new Use(this);
        List<T> items = [];
        while (Core.Call(function, handle, items.Count) is nint item and not 0)
        {
            items.Add(convert(item));
        }
        return items;
    }

    public TimeSpan Elapsed(BundleStage stage)
    {
        using var use = new Use(this);
        return new TimeSpan(Core.Nanoseconds(handle, stage) / 100);
    }

    protected override bool ReleaseHandle()
    {
        Core.Call("nb_bundle_release", handle);
        _callbacks.Dispose();
        return true;
    }

    /// <summary>Calls nb_bundle_load or nb_bundle_find, and returns its nb_error.</summary>
    private nint CallWithName(string function, string name, out nint result)
    {
        using var arena = new Utf8Arena();
        fixed (nint* output = &result)
        {
            return Core.Call(function, handle, arena.Text(name), (nint)output);
        }
    }

    /// <summary>Keeps the handle from being released during a call.</summary>
    private readonly ref struct Use
    {
        private readonly BundleHandle _bundle;

        public Use(BundleHandle bundle)
        {
            bool added = false;
            bundle.DangerousAddRef(ref added);
            _bundle = bundle;
        }

        public void Dispose() => _bundle.DangerousRelease();
    }
}
