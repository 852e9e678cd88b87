using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

namespace NativeBundle.Resolving;

/// <summary>
/// Hooks bundles into .NET's search for a native library, at its two ends. An assembly's
/// DllImportResolver comes first, but only P/Invokes ask it. A load context's ResolvingUnmanagedDll
/// comes last, and NativeLibrary.Load raises it too.
/// </summary>
internal static class Attachments
{
    // The keys are assemblies and load contexts. They are weak, so that collectible ones can go.
    private static readonly ConditionalWeakTable<object, Resolver> Resolvers = [];

    /// <summary>
    /// An assembly takes one resolver. If it has its own, or may yet set one, the bundle is loaded now
    /// and asked last.
    /// </summary>
    public static void Attach(Assembly assembly, IBundleProvider bundle)
    {
        Resolver? resolver;
        lock (Resolvers)
        {
            if (!Resolvers.TryGetValue(assembly, out resolver))
            {
                Resolvers.Add(assembly, resolver = new Resolver());
                Watch(ContextOf(assembly));
            }
            resolver.Add(bundle);
            if (resolver.ComesFirst || (!LeavesResolverTo(assembly, bundle) && TryComeFirst(assembly, resolver)))
            {
                return;
            }
        }
        AttachBehindResolver(assembly, resolver, bundle);
    }

    public static void AttachFallback(AssemblyLoadContext context, IBundleProvider bundle)
    {
        lock (Resolvers)
        {
            Watch(context).Add(bundle);
        }
    }

    public static void AttachFallback(Assembly? assembly, IBundleProvider bundle) =>
        AttachFallback(assembly is null ? AssemblyLoadContext.Default : ContextOf(assembly), bundle);

    private static AssemblyLoadContext ContextOf(Assembly assembly) =>
        AssemblyLoadContext.GetLoadContext(assembly) ?? AssemblyLoadContext.Default;

    /// <summary>
    /// For a load whose assembly is not known: the fallbacks, else the one attached bundle that has
    /// the name. Of several, any could be the wrong one.
    /// </summary>
    public static nint ResolveForAnyAssembly(string name)
    {
        BundleException? failure = null;
        nint handle = Resolvers.TryGetValue(AssemblyLoadContext.Default, out Resolver? fallbacks)
            ? fallbacks.Resolve(name, ref failure)
            : 0;
        if (handle != 0 || failure is { Code: not BundleErrorCode.NoPlatform })
        {
            return handle;
        }
        HashSet<Bundle> holders = [];
        foreach (KeyValuePair<object, Resolver> attached in Resolvers)
        {
            attached.Value.AddHolders(name, holders);
        }
        return holders.Count == 1 && holders.Single().TryResolve(name, out handle) ? handle : 0;
    }

    // Leaving it means opening the bundle now, which for the item is before Main can give its options.
    private static bool LeavesResolverTo(Assembly assembly, IBundleProvider bundle) =>
        AssemblyFacts.MaySetResolver(assembly) && !(bundle is EmbeddedBundle && AssemblyFacts.CreatesOptions(assembly));

    private static bool TryComeFirst(Assembly assembly, Resolver resolver)
    {
        lock (Resolvers)
        {
            try
            {
                NativeLibrary.SetDllImportResolver(assembly, resolver.ResolveImport);
                resolver.ComesFirst = true;
            }
            catch (InvalidOperationException)
            {
                // It has one.
            }
            return resolver.ComesFirst;
        }
    }

    // Breaking the assembly's own resolver is better than silently running other code.
    private static void AttachBehindResolver(Assembly assembly, Resolver resolver, IBundleProvider provider)
    {
        Bundle bundle;
        try
        {
            bundle = provider is EmbeddedBundle embedded ? embedded.OpenEarly() : provider.Open();
            bundle.Load();
        }
        catch (BundleException error) when (error.Code != BundleErrorCode.NoPlatform)
        {
            if (!TryComeFirst(assembly, resolver))
            {
                throw;
            }
            Errors.WarnOfTakenResolver(error, assembly);
            return;
        }
        if (Preloading.FindOutranked(assembly, resolver, bundle) is not string outranked)
        {
            return;
        }
        if (!TryComeFirst(assembly, resolver))
        {
            throw Errors.Outranked(bundle.Name, assembly, outranked);
        }
        Errors.WarnOfTakenResolver(bundle.Name, assembly, outranked);
    }

    private static Resolver Watch(AssemblyLoadContext context)
    {
        if (!Resolvers.TryGetValue(context, out Resolver? fallbacks))
        {
            Resolvers.Add(context, fallbacks = new Resolver());
            context.ResolvingUnmanagedDll += ResolveLast;
            if (context.IsCollectible)
            {
                context.Unloading += Forget;
            }
        }
        return fallbacks;
    }

    // .NET holds a context strongly while it unloads, so anything that the context leads to, be it a
    // bundle's assembly or its own copy of this one, would keep it from ever finishing.
    private static void Forget(AssemblyLoadContext context)
    {
        context.ResolvingUnmanagedDll -= ResolveLast;
        Resolvers.Remove(context);
    }

    private static nint ResolveLast(Assembly assembly, string name)
    {
        BundleException? failure = null;
        nint handle = 0;
        if (Resolvers.TryGetValue(assembly, out Resolver? attached))
        {
            handle = attached.Resolve(name, ref failure);
        }
        if (handle == 0 && Resolvers.TryGetValue(ContextOf(assembly), out Resolver? fallbacks))
        {
            handle = fallbacks.Resolve(name, ref failure);
        }
        if (handle != 0 || failure is null)
        {
            return handle;
        }
        return (failure.Code == BundleErrorCode.NoPlatform && IsAskedByName()) || IsPartOfDotnet(assembly) ? 0 : throw failure;
    }

    // .NET probes for optional libraries such as msquic. A bundle that is damaged must not fail that.
    private static bool IsPartOfDotnet(Assembly assembly) =>
        assembly.FullName?.StartsWith("System.Net.", StringComparison.Ordinal) == true;

    // A bundle with nothing for this platform lacks every name. That is worth telling a P/Invoke, which
    // fails anyway, but NativeLibrary.TryLoad must return false. The event does not say which it serves.
    private static bool IsAskedByName() =>
        Environment.StackTrace is string stack
        && (stack.Contains("NativeLibrary.LoadLibraryByName", StringComparison.Ordinal)
            || stack.Contains("NativeLibrary.LoadByName", StringComparison.Ordinal));
}
