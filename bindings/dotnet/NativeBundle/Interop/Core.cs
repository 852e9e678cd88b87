using System;
using System.IO;
using System.Runtime.InteropServices;
using NativeBundle.Bootstrap;

namespace NativeBundle.Interop;

/// <summary>
/// Calls the functions of nativebundle.h. Each is looked up on every call, because start-up makes only about ten calls,
/// and a lookup costs far less than compiling a P/Invoke stub.
/// </summary>
internal static unsafe class Core
{
    private static readonly object StartLock = new();
    private static nint s_library;

    /// <summary>Loads the core if it is not loaded yet. This must come before any other call here.</summary>
    public static void Start(Settings settings)
    {
        lock (StartLock)
        {
            if (s_library != 0)
            {
                return;
            }
            // A core is never unloaded. Managed plug-ins may each bring a copy of this assembly, so the copies share one core.
            var core = new CoreImage();
            string key = "NativeBundle." + core.Name;
            if (AppDomain.CurrentDomain.GetData(key) is nint shared)
            {
                s_library = shared;
                return;
            }
            var loader = new CoreLoader(core, settings);
            s_library = loader.Load();
            AppDomain.CurrentDomain.SetData(key, s_library);
            if (settings.Cache.Length != 0 && !loader.FoundInCache)
            {
                using var arena = new Utf8Arena();
                var options = new NativeOptions { Size = sizeof(NativeOptions), Settings = arena.List(settings.Lines) };
                Call("nb_cache_core_for_shim", (nint)(&options), arena.Text(core.Name), (nint)core.Bytes, core.Length);
            }
        }
    }

    /// <summary>
    /// Calls a function whose arguments and result are no wider than a pointer. C's calling conventions let a function
    /// ignore extra arguments. A result of type int must be cast to int, since its upper bits are undefined.
    /// </summary>
    public static nint Call(string function, nint first, nint second = 0, nint third = 0, nint fourth = 0) =>
        ((delegate* unmanaged[Cdecl]<nint, nint, nint, nint, nint>)NativeLibrary.GetExport(s_library, function))(first, second, third, fourth);

    public static long Nanoseconds(nint bundle, BundleStage stage) =>
        ((delegate* unmanaged[Cdecl]<nint, BundleStage, long>)NativeLibrary.GetExport(s_library, "nb_bundle_nanoseconds"))(bundle, stage);

    /// <summary>Returns the code of an nb_error, or zero for NULL.</summary>
    public static BundleErrorCode CodeOf(nint error) => error == 0 ? 0 : (BundleErrorCode)(int)Call("nb_error_code", error);

    /// <summary>Converts an nb_error and frees it. <paramref name="cause"/> is what the source threw, if anything.</summary>
    public static BundleException ToException(nint error, Exception? cause = null)
    {
        // The core reports every failure of a source as an I/O error, even when the source found corrupt data.
        BundleErrorCode code = cause is InvalidDataException ? BundleErrorCode.Damaged : CodeOf(error);
        string message = Marshal.PtrToStringUTF8(Call("nb_error_message", error))!;
        Call("nb_error_free", error);
        return new BundleException(code, message, cause);
    }
}
