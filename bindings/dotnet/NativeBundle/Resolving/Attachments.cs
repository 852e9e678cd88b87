using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

namespace NativeBundle.Resolving;

/// <summary>Hooks the bundles of each load context into .NET's search for a native library.</summary>
/// <remarks>
/// .NET first asks an assembly's DllImportResolver, then searches folders and the system, and finally raises
/// ResolvingUnmanagedDll. That event works for every assembly, but a system copy would be found before it. An assembly
/// can have only one resolver, so we normally set it only for the assembly that a bundle is attached to. For all
/// others, <see cref="Preloader"/> loads their libraries before .NET searches.
/// </remarks>
internal static class Attachments
{
    // The table holds its keys weakly, so that a collectible load context can be unloaded.
    private static readonly ConditionalWeakTable<object, BundleList> Lists = new();

    static Attachments()
    {
        AppDomain.CurrentDomain.AssemblyLoad += OnAssemblyLoad;
        WhenUnloading(typeof(Attachments).Assembly, () => AppDomain.CurrentDomain.AssemblyLoad -= OnAssemblyLoad);
    }

    /// <summary>The bundles of the default load context, if any is attached there.</summary>
    public static BundleList? AppBundles => Lists.TryGetValue(KeyOf(AssemblyLoadContext.Default), out BundleList? bundles) ? bundles : null;

    /// <summary>Attaches a bundle. With no assembly and no context, it goes to the default context.</summary>
    public static void Attach(Assembly? assembly, IBundleProvider bundle, AttachScope scope, AssemblyLoadContext? context = null)
    {
        context ??= assembly is null ? AssemblyLoadContext.Default : ContextOf(assembly);
        BundleList bundles = ListFor(context);
        bundles.Add(assembly, bundle, scope);
        if (assembly is not null && scope != AttachScope.Fallback)
        {
            ServeOwnAssembly(assembly, bundle, bundles);
        }
        foreach (Assembly other in scope == AttachScope.Context ? AppDomain.CurrentDomain.GetAssemblies() : [])
        {
            if (other != assembly && !AssemblyInspector.IsPartOfRuntime(other) && ContextOf(other) == context)
            {
                // An assembly in the default context may already have bound P/Invokes to another copy. So it is left
                // to use that, unless the program itself has asked to attach the bundle to every assembly.
                Errors.Warn(Preloader.Prepare(other, bundles, mustWin: assembly is null || context != AssemblyLoadContext.Default));
            }
        }
    }

    /// <summary>Preloads an assembly's libraries from the bundles attached so far, so that they win over the system's.</summary>
    public static void Prepare(Assembly assembly)
    {
        AssemblyLoadContext context = ContextOf(assembly);
        if (Lists.TryGetValue(KeyOf(context), out BundleList? bundles))
        {
            Errors.Warn(Preloader.Prepare(assembly, bundles, mustWin: true));
        }
        // A managed plug-in can also use the app's bundles, as it can the app's runtimes/ folder. Its own come first.
        if (context != AssemblyLoadContext.Default && AppBundles is BundleList appBundles)
        {
            ListFor(context);
            Preloader.Prepare(assembly, appBundles, mustWin: false);
        }
    }

    // Runs an action when the assembly's load context unloads. It ignores a context that is not collectible, because
    // that raises Unloading at exit, when its code may still be running.
    public static void WhenUnloading(Assembly assembly, Action action)
    {
        if (ContextOf(assembly) is { IsCollectible: true } context)
        {
            context.Unloading += _ => action();
        }
    }

    private static AssemblyLoadContext ContextOf(Assembly assembly) => AssemblyLoadContext.GetLoadContext(assembly) ?? AssemblyLoadContext.Default;

#if NET
    private static AssemblyLoadContext KeyOf(AssemblyLoadContext context) => context;
#else
    private static object KeyOf(AssemblyLoadContext wrapper) => wrapper.Context;
#endif

    // A resolver is better than preloading, because the bundle stays unopened until the first P/Invoke, so Main can
    // still open it with options.
    private static void ServeOwnAssembly(Assembly assembly, IBundleProvider bundle, BundleList bundles)
    {
        bool resolves = !AssemblyInspector.Calls(assembly, "SetDllImportResolver") && ImportResolver.TryInstall(assembly, bundles);
        if (!resolves && !OperatingSystem.IsLinux() && AssemblyInspector.Imports(assembly) is null)
        {
            bundle.Open().Load(); // Native AOT keeps no list of imports, and AotLoadHook works only on Linux
        }
        if (Preloader.Prepare(assembly, bundles, mustWin: true) is BundleException clash)
        {
            throw clash;
        }
    }

    private static void OnAssemblyLoad(object? sender, AssemblyLoadEventArgs loaded)
    {
        if (!AssemblyInspector.IsPartOfRuntime(loaded.LoadedAssembly))
        {
            Prepare(loaded.LoadedAssembly);
        }
    }

    private static BundleList ListFor(AssemblyLoadContext context)
    {
        lock (Lists)
        {
            if (!Lists.TryGetValue(KeyOf(context), out BundleList? bundles))
            {
                Lists.Add(KeyOf(context), bundles = new BundleList());
                context.ResolvingUnmanagedDll += OnResolvingUnmanagedDll;
                // .NET holds a context strongly while it unloads. A reference from here to one of its assemblies would
                // then keep the unloading from ever finishing.
                context.Unloading += _ =>
                {
                    if (context.IsCollectible)
                    {
                        context.ResolvingUnmanagedDll -= OnResolvingUnmanagedDll;
                        Lists.Remove(KeyOf(context));
                    }
                };
            }
            return bundles;
        }
    }

    private static nint OnResolvingUnmanagedDll(Assembly assembly, string name)
    {
        if (Preloader.IsSearching || !Lists.TryGetValue(KeyOf(ContextOf(assembly)), out BundleList? bundles))
        {
            return 0;
        }
        try
        {
            nint handle = bundles.Load(assembly, name, AttachScope.Fallback, out _);
            return handle != 0 ? handle : AppBundles?.Load(assembly, name, AttachScope.Context, out _) ?? 0;
        }
        catch (BundleException error) when (MayBeTryLoad(assembly, name))
        {
            Errors.Warn(error);
            return 0;
        }
    }

    // NativeLibrary.TryLoad must not throw, but the event does not say whether TryLoad or a P/Invoke raised it, so this
    // guesses from the metadata. Under Native AOT, only P/Invokes raise the event.
    private static bool MayBeTryLoad(Assembly assembly, string name) =>
        AssemblyInspector.Imports(assembly) is List<string> imports && (!imports.Contains(name) || AssemblyInspector.Calls(assembly, "TryLoad"));
}
