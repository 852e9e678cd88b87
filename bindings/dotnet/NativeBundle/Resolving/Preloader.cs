using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using NativeBundle.Bootstrap;

namespace NativeBundle.Resolving;

/// <summary>
/// Makes bundled libraries win over the system's by loading them early, which needs no DllImportResolver. .NET's search
/// asks the OS for a bare name, and the OS returns the library that is already loaded under that name.
/// </summary>
internal static class Preloader
{
    [ThreadStatic]
    private static bool t_searching;

    /// <summary>Whether this thread is checking what .NET's search finds with no help from a bundle.</summary>
    public static bool IsSearching => t_searching;

    /// <summary>
    /// Loads the bundled libraries that an assembly will ask for. If <paramref name="mustWin"/> is set and .NET would
    /// still find another copy, it sets the assembly's resolver, or returns an error if it cannot.
    /// </summary>
    public static BundleException? Prepare(Assembly assembly, BundleList bundles, bool mustWin)
    {
        List<IBundleProvider> serving = bundles.Serving(assembly, AttachScope.Context);
        if (serving.Count == 0)
        {
            return null;
        }
        if (AssemblyInspector.Calls(assembly, "Load") || AssemblyInspector.Calls(assembly, "TryLoad"))
        {
            serving.ForEach(LoadWhatTheSystemHasToo);
        }
        foreach (string import in ImportResolver.Serves(assembly) ? [] : AssemblyInspector.Imports(assembly) ?? [])
        {
            if (Load(assembly, import, bundles, out nint ours) && mustWin && SearchFindsAnother(assembly, import, ours))
            {
                if (!ImportResolver.TryInstall(assembly, bundles))
                {
                    return Errors.Shadowed(assembly, import, "it has a DllImportResolver of its own");
                }
                if (AssemblyInspector.Calls(assembly, "SetDllImportResolver"))
                {
                    Errors.Warn(Errors.Shadowed(assembly, import, "the bundle takes its DllImportResolver, so setting another will throw"));
                }
                break;
            }
        }
        return null;
    }

    // Returns whether a bundle has the library, or might have it because its manifest is unreadable. A load error is left
    // for a P/Invoke to report, since the library may never be called.
    private static bool Load(Assembly assembly, string import, BundleList bundles, out nint handle)
    {
        try
        {
            handle = bundles.Load(assembly, import, AttachScope.Context, out Bundle? bundle);
            if (bundle is not null)
            {
                AppDomain.CurrentDomain.SetData(HashKey(handle), bundle.HashOf(BundleList.NameInBundle(import)));
            }
            return handle != 0;
        }
        catch (BundleException error)
        {
            handle = 0;
            return error.Code != BundleErrorCode.NoPlatform;
        }
    }

    // Returns whether .NET's own search finds a different library. A reloaded managed plug-in finds the copy that it
    // loaded earlier, which counts as the same library if the hashes match.
    private static bool SearchFindsAnother(Assembly assembly, string import, nint ours)
    {
        t_searching = true;
        try
        {
            if (!NativeLibrary.TryLoad(import, assembly, null, out nint found))
            {
                return false;
            }
            NativeLibrary.Free(found);
            return found != ours && !(HashOf(ours) is { Length: > 0 } hash && hash == HashOf(found));
        }
        catch (DllNotFoundException)
        {
            return false; // thrown by another handler of ResolvingUnmanagedDll
        }
        finally
        {
            t_searching = false;
        }
    }

    // The hashes are kept in the AppDomain, so that every copy of this assembly in the process sees them.
    private static string HashKey(nint handle) => "NativeBundle.Library." + (ulong)handle;

    private static string? HashOf(nint handle) => AppDomain.CurrentDomain.GetData(HashKey(handle)) as string;

    // Metadata does not show which names will be passed to NativeLibrary.Load. So this preloads every bundled library
    // for which .NET's search would otherwise find a system copy.
    private static void LoadWhatTheSystemHasToo(IBundleProvider bundle)
    {
        IEnumerable<string> names;
        try
        {
            names = bundle.TopLibraries();
        }
        catch (BundleException)
        {
            return; // the error is reported when a library is asked for
        }
        foreach (string name in names.Where(name => SystemHas(Path.GetFileName(name))))
        {
            try
            {
                bundle.Open().TryResolve(name, out _);
            }
            catch (BundleException error)
            {
                Errors.Warn(error);
            }
        }
    }

    // Only Windows and glibc can search for a library without loading it. glibc's dlopen still searches when given
    // RTLD_NOLOAD, and reports an error only if it finds no such file.
    private static unsafe bool SystemHas(string file)
    {
        if (!OperatingSystem.IsWindows())
        {
            return Libc.Has("gnu_get_libc_version") && Libc.OpenLibrary(file, Libc.Lazy | Libc.NoLoad, out string? error) == 0 && error is null;
        }
        nint kernel = NativeLibrary.Load("kernel32.dll", typeof(Preloader).Assembly, DllImportSearchPath.System32);
        var search = (delegate* unmanaged[Stdcall]<nint, char*, nint, int, nint, nint, int>)NativeLibrary.GetExport(kernel, "SearchPathW");
        fixed (char* name = file)
        {
            return search(0, name, 0, 0, 0, 0) != 0; // given no buffer, it returns the size that the path needs
        }
    }
}
