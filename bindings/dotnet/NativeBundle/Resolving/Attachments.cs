using System;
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

    /// <summary>Returns false if the assembly has someone else's resolver.</summary>
    public static bool TryAttach(Assembly assembly, IBundleProvider bundle)
    {
        lock (Resolvers)
        {
            if (!Resolvers.TryGetValue(assembly, out Resolver? resolver))
            {
                resolver = new Resolver();
                try
                {
                    NativeLibrary.SetDllImportResolver(assembly, resolver.ResolveImport);
                }
                catch (InvalidOperationException)
                {
                    return false;
                }
                Resolvers.Add(assembly, resolver);
                Watch(ContextOf(assembly));
            }
            resolver.Add(bundle);
            return true;
        }
    }

    public static void AttachFallback(AssemblyLoadContext context, IBundleProvider bundle)
    {
        lock (Resolvers)
        {
            Watch(context).Add(bundle);
        }
    }

    public static AssemblyLoadContext ContextOf(Assembly assembly) =>
        AssemblyLoadContext.GetLoadContext(assembly) ?? AssemblyLoadContext.Default;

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
        if (handle == 0 && !IsPartOfDotnet(assembly) && Resolvers.TryGetValue(ContextOf(assembly), out Resolver? fallbacks))
        {
            handle = fallbacks.Resolve(name, ref failure);
        }
        return handle == 0 && failure is not null ? throw failure : handle;
    }

    // .NET probes for optional libraries such as msquic. That must neither unpack a bundle nor throw.
    private static bool IsPartOfDotnet(Assembly assembly) =>
        assembly.FullName?.StartsWith("System.Net.", StringComparison.Ordinal) == true;
}
