using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.InteropServices;

namespace NativeBundle.Resolving;

/// <summary>The bundles that are attached to one assembly or load context, in order.</summary>
internal sealed class Resolver
{
    // .NET asks again for each P/Invoke method, and a wrapper can have thousands. The handles are
    // boxed, since a dictionary of references is precompiled and one of nint is not.
    private readonly Dictionary<string, object> _resolved = [];

    // Replaced and never changed, so that no lock is held while a bundle opens.
    private volatile IBundleProvider[] _bundles = [];

    /// <summary>Whether this is its assembly's <see cref="DllImportResolver"/>.</summary>
    public bool ComesFirst { get; set; }

    /// <summary>The caller keeps other writers out.</summary>
    public void Add(IBundleProvider bundle)
    {
        IBundleProvider[] bundles = _bundles;
        if (Array.IndexOf(bundles, bundle) < 0)
        {
            Array.Resize(ref bundles, bundles.Length + 1);
            bundles[^1] = bundle;
            _bundles = bundles;
        }
    }

    /// <summary>The <see cref="DllImportResolver"/>, which runs before .NET's own search.</summary>
    public nint ResolveImport(string name, Assembly assembly, DllImportSearchPath? searchPath)
    {
        lock (_resolved)
        {
            if (_resolved.TryGetValue(name, out object? known))
            {
                return (nint)known;
            }
        }
        BundleException? failure = null;
        nint handle = Resolve(name, ref failure);
        if (handle != 0)
        {
            lock (_resolved)
            {
                _resolved[name] = handle;
            }
        }
        else if (failure is not null && failure.Code != BundleErrorCode.NoPlatform)
        {
            // Going on would let a system library of that name silently stand in.
            throw failure;
        }
        return handle;
    }

    /// <summary>
    /// Loads the library from the first bundle that has it, or returns zero. Only such a bundle is
    /// opened. One that cannot be does not hide the others: its error is left in <paramref name="failure"/>.
    /// </summary>
    public nint Resolve(string name, ref BundleException? failure)
    {
        name = name.StartsWith("./", StringComparison.Ordinal) ? name[2..] : name;
        foreach (IBundleProvider provider in _bundles)
        {
            Bundle bundle;
            bool described = false;
            try
            {
                if (!provider.MayHave(name))
                {
                    continue;
                }
                described = true;
                bundle = provider.Open();
            }
            catch (BundleException) when (!described && OsLibraries.Has(name))
            {
                continue;
            }
            catch (BundleException error)
            {
                // A bundle for other platforms is the least likely to be the one that was meant.
                if (failure is null || failure.Code == BundleErrorCode.NoPlatform)
                {
                    failure = error;
                }
                continue;
            }
            if (bundle.TryResolve(name, out nint handle))
            {
                return handle;
            }
        }
        return 0;
    }

    /// <summary>The first bundle that may have that library and can be opened.</summary>
    public Bundle? FirstHolder(string name)
    {
        foreach (IBundleProvider provider in _bundles)
        {
            try
            {
                if (provider.MayHave(name))
                {
                    return provider.Open();
                }
            }
            catch (BundleException)
            {
                // As in Resolve, it does not hide the others.
            }
        }
        return null;
    }

    /// <summary>Opens each bundle that may have that library.</summary>
    public void AddHolders(string name, HashSet<Bundle> holders)
    {
        foreach (IBundleProvider provider in _bundles)
        {
            try
            {
                if (provider.MayHave(name))
                {
                    holders.Add(provider.Open());
                }
            }
            catch (BundleException error) when (error.Code == BundleErrorCode.NoPlatform)
            {
                // It has nothing.
            }
        }
    }
}
