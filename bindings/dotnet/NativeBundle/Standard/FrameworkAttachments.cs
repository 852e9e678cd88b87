using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using NativeBundle.Bootstrap;
using NativeBundle.Interop;
using NativeBundle.Sources;

namespace NativeBundle.Resolving;

/// <summary>
/// Attaches bundles on .NET Framework and Mono. They have no resolver hook, so a bundle is loaded when it is attached.
/// Windows then answers a DLL's name with the loaded copy. Mono searches for files, so it is given a dllmap entry for
/// each name.
/// </summary>
internal static unsafe class FrameworkAttachments
{
    private static readonly bool IsMono = !OperatingSystem.IsWindows() && Libc.Has("mono_dllmap_insert");

    // The bundle that serves each library name for each assembly. As on modern .NET, a name belongs to the first bundle
    // that has it and opens successfully. A null assembly stands for all assemblies.
    private static readonly Dictionary<(Assembly?, string), Bundle> Owners = [];

    private static bool s_watching;

    /// <summary>
    /// On Mono, runs the module initializer of each assembly that embeds a bundle as soon as the assembly is loaded.
    /// The initializer attaches the bundle. Mono would otherwise run it too late: it can bind a P/Invoke earlier, while
    /// it compiles the caller.
    /// </summary>
    public static void WatchAssemblies()
    {
        if (IsMono && !s_watching)
        {
            s_watching = true;
            AppDomain.CurrentDomain.AssemblyLoad += (_, loaded) => Initialize(loaded.LoadedAssembly);
            Array.ForEach(AppDomain.CurrentDomain.GetAssemblies(), Initialize);
        }
    }

    public static void Attach(Assembly? assembly, IBundleProvider provider, AttachScope scope)
    {
        List<string> imports = assembly is null || scope == AttachScope.Fallback ? [] : [.. Imports(assembly).Where(name => MayHave(provider, name))];
        if (IsMono && !s_watching && provider is EmbeddedBundle && imports.Find(IsLoaded) is string bound)
        {
            Errors.WarnOfEarlyBinding(assembly!, bound);
        }
        // The names are blocked first, so that no system library is loaded instead if the bundle fails to open.
        imports.FindAll(name => IsFree(assembly, name)).ForEach(name => Block(assembly, name, "of a bundle that failed to load"));
        Bundle bundle = provider.Open();
        imports.RemoveAll(name => !Claim(assembly, name, bundle));
        // Every name is mapped before an error is thrown, so that one failed library does not break the others.
        List<BundleException?> failures = imports.ConvertAll(name => Serve(assembly, name, bundle));
        failures.AddRange(ServeEntries(provider, bundle, scope));
        if (failures.Find(failure => failure is not null) is BundleException first)
        {
            throw first;
        }
    }

    /// <summary>Loads a bundle's entries for all assemblies, and returns the result of <see cref="Serve"/> for each name.</summary>
    private static List<BundleException?> ServeEntries(IBundleProvider provider, Bundle bundle, AttachScope scope)
    {
        List<BundleException?> failures = [];
        // A bundle that was made from NuGet packages' native files has plug-ins but no entries. Nothing here could load
        // them on demand, so they are treated as entries.
        BundleFileRole role = bundle.Files.Any(file => file.Role == BundleFileRole.Entry) ? BundleFileRole.Entry : BundleFileRole.Plugin;
        foreach (BundleFile entry in bundle.Files.Where(file => file.Role == role))
        {
            // The imports of assemblies that are loaded later are not known, so the entry's usual spellings are mapped.
            string stem = System.Text.RegularExpressions.Regex.Replace(Path.GetFileName(entry.Name), @"^lib|\.so(\.\d+)*$|\.dylib$", "");
            string[] names = IsMono && scope != AttachScope.Assembly ? [entry.Name, stem, stem + ".dll", "lib" + stem, "lib" + stem + ".so"] : [entry.Name];
            failures.AddRange(names.Where(name => provider.MayHave(name) && Claim(null, name, bundle)).Select(name => Serve(null, name, bundle)));
        }
        return failures;
    }

    private static void Initialize(Assembly assembly)
    {
        if (!assembly.IsDynamic && Array.Exists(assembly.GetManifestResourceNames(), name => name.StartsWith(Source.Prefix, StringComparison.Ordinal)))
        {
            RuntimeHelpers.RunModuleConstructor(assembly.ManifestModule.ModuleHandle);
        }
    }

    private static bool MayHave(IBundleProvider provider, string name)
    {
        try
        {
            return provider.MayHave(BundleList.NameInBundle(name));
        }
        catch (BundleException error) when (error.Code != BundleErrorCode.NoPlatform)
        {
            // The manifest is unreadable, so any name but one of the OS's basic libraries might be the bundle's.
            return !BundleList.IsOsLibrary(name);
        }
    }

    /// <summary>Loads a library and maps its name. Returns an error that must be thrown now, or null.</summary>
    private static BundleException? Serve(Assembly? assembly, string name, Bundle bundle)
    {
        try
        {
            Map(assembly, name, bundle.LoadAndLocate(BundleList.NameInBundle(name)));
            return OperatingSystem.IsWindows() && assembly is not null && LiesBeside(assembly, name) ? Errors.FoundBeside(bundle.Name, assembly, name) : null;
        }
        catch (BundleException error)
        {
            // The program may never call this library, so on Mono the error is deferred to the first P/Invoke.
            Block(assembly, name, error.Message);
            return IsMono ? null : error;
        }
    }

    /// <summary>Returns whether the library that Mono would choose for an import is already loaded.</summary>
    private static bool IsLoaded(string import)
    {
        string prefix = import.StartsWith("lib", StringComparison.Ordinal) ? "" : "lib";
        string file = import.Contains('.') ? import : prefix + import + (OperatingSystem.IsMacOS() ? ".dylib" : ".so");
        return Libc.OpenLibrary(file, Libc.Lazy | Libc.NoLoad, out _) != 0;
    }

    private static bool IsFree(Assembly? assembly, string name)
    {
        lock (Owners)
        {
            return !Owners.ContainsKey((assembly, name));
        }
    }

    /// <summary>Gives a name to a bundle unless it has an owner. Returns whether this bundle owns it.</summary>
    private static bool Claim(Assembly? assembly, string name, Bundle bundle)
    {
        lock (Owners)
        {
            if (IsFree(assembly, name))
            {
                Owners.Add((assembly, name), bundle);
            }
            return Owners[(assembly, name)] == bundle;
        }
    }

    /// <summary>Maps a name to a path that cannot exist. The path holds the reason, which Mono's exception then quotes.</summary>
    private static void Block(Assembly? assembly, string name, string why) => Map(assembly, name, $"/dev/null/{name} {why}");

    /// <summary>Returns whether a DLL lies beside the assembly, where .NET Framework looks before it asks Windows.</summary>
    private static bool LiesBeside(Assembly assembly, string name) =>
        assembly.Location.Length != 0
        && File.Exists(Path.Combine(Path.GetDirectoryName(assembly.Location), name.EndsWith(".dll", StringComparison.OrdinalIgnoreCase) ? name : name + ".dll"));

    private static IEnumerable<string> Imports(Assembly assembly)
    {
        Type?[] types;
        try
        {
            types = assembly.GetTypes();
        }
        catch (ReflectionTypeLoadException some)
        {
            types = some.Types;
        }
        return types.OfType<Type>()
            .SelectMany(type => type.GetMethods(BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly))
            .Where(method => method.Attributes.HasFlag(MethodAttributes.PinvokeImpl))
            .Select(method => method.GetCustomAttribute<DllImportAttribute>().Value)
            .Distinct();
    }

    /// <summary>On Mono, does what a dllmap in a .config file does. The latest entry for a name wins.</summary>
    private static void Map(Assembly? assembly, string name, string path)
    {
        if (!IsMono)
        {
            return;
        }
        using var arena = new Utf8Arena();
        nint image = assembly is null ? 0
            : Libc.Call("mono_image_loaded_by_guid", arena.Text(assembly.ManifestModule.ModuleVersionId.ToString().ToUpperInvariant()));
        var insert = (delegate* unmanaged[Cdecl]<nint, nint, nint, nint, nint, void>)Libc.Find("mono_dllmap_insert");
        insert(image, arena.Text(name), 0, arena.Text(path), 0);
    }
}
