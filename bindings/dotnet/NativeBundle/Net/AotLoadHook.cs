using System;
using System.Runtime.InteropServices;

namespace NativeBundle.Resolving;

/// <summary>
/// Native AOT raises no ResolvingUnmanagedDll for NativeLibrary.Load, which wrappers' own resolvers
/// call. So on Linux, NativeBundle.targets has the linker send .NET's one call of dlopen here.
/// </summary>
internal static class AotLoadHook
{
    // Opening a bundle loads the core, which must not ask the bundles again.
    [ThreadStatic]
    private static bool t_busy;

    [UnmanagedCallersOnly(EntryPoint = "__wrap_SystemNative_LoadLibrary")]
    private static nint LoadLibrary(nint file)
    {
        const int Lazy = 1;
        nint handle = Dlopen(file, Lazy);
        if (handle != 0 || t_busy)
        {
            return handle;
        }
        t_busy = true;
        try
        {
            handle = FromBundle(Marshal.PtrToStringUTF8(file));
        }
        catch (Exception)
        {
            // It must not cross native code. A P/Invoke goes on to the event, which reports it.
        }
        t_busy = false;
        // Failing again leaves the reason where .NET looks for it.
        return handle != 0 ? handle : Dlopen(file, Lazy);
    }

    // .NET tries each spelling of a name in the app's folder and then bare, and "lib" comes after the
    // name without it. Waiting for that one keeps a fallback behind the system's libraries.
    private static nint FromBundle(string? file)
    {
        if (file is null || !file.StartsWith("lib", StringComparison.Ordinal) || file.Contains('/', StringComparison.Ordinal))
        {
            return 0;
        }
        nint handle = Attachments.ResolveForAnyAssembly(file);
        return handle != 0 ? handle : Attachments.ResolveForAnyAssembly(file["lib".Length..]); // an alias
    }

    [DllImport("NativeBundle.Linked", EntryPoint = "dlopen")]
    private static extern nint Dlopen(nint file, int flags);
}
