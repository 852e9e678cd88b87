using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.InteropServices;

namespace NativeBundle.Resolving;

/// <summary>
/// Gets ahead of the system's libraries for an assembly whose resolver is not ours. .NET's search
/// asks the OS for a bare name, and the OS answers with what is already loaded.
/// </summary>
internal static class Preloading
{
    // The SHA-256 of each library that was loaded here. A plug-in that is loaded again meets its own earlier copy.
    private static readonly ConcurrentDictionary<nint, string> Hashes = [];

    /// <summary>
    /// Returns an import that the loaded bundle has, and for which .NET would still find another copy than
    /// that of the first attached bundle to have it. Null if there is none.
    /// </summary>
    public static string? FindOutranked(Assembly assembly, Resolver resolver, Bundle bundle)
    {
        foreach (string import in AssemblyFacts.Imports(assembly))
        {
            if (((IBundleProvider)bundle).MayHave(import) && IsOutranked(import, assembly, resolver.FirstHolder(import) ?? bundle))
            {
                return import;
            }
        }
        return null;
    }

    // A plug-in that does not load may never be called, so its error waits for the P/Invoke.
    private static bool IsOutranked(string import, Assembly assembly, Bundle bundle)
    {
        nint own = 0;
        try
        {
            if (!bundle.TryResolve(import, out own))
            {
                return false;
            }
            Hashes[own] = bundle.Find(import).Sha256;
        }
        catch (BundleException)
        {
            // Then no other copy can pass for it.
        }
        try
        {
            if (!NativeLibrary.TryLoad(import, assembly, null, out nint found))
            {
                return false;
            }
            NativeLibrary.Free(found);
            return found != own && !(Hashes.GetValueOrDefault(own) is { Length: > 0 } hash && hash == Hashes.GetValueOrDefault(found));
        }
        catch (BundleException)
        {
            return false;
        }
    }
}
