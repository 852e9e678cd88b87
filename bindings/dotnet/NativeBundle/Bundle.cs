using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using NativeBundle.Interop;
using NativeBundle.Resolving;
using NativeBundle.Sources;

namespace NativeBundle;

/// <summary>An open bundle. The variant that suits this host has been unpacked and checked, except for on-demand files.</summary>
/// <remarks>
/// All members are thread-safe. They fail with a <see cref="BundleException"/>, and a failed call
/// can be tried again. The garbage collector never removes a bundle's directory.
/// </remarks>
public sealed unsafe class Bundle : IDisposable, IBundleProvider
{
    private readonly BundleHandle _handle;
    private volatile bool _kept;

    internal Bundle(BundleHandle handle)
    {
        _handle = handle;
        var info = (NativeInfo*)Core.Call("nb_bundle_info", handle.DangerousGetHandle());
        Name = Marshal.PtrToStringUTF8(info->Name)!;
        Version = Marshal.PtrToStringUTF8(info->Version)!;
        Platform = Marshal.PtrToStringUTF8(info->Platform)!;
        Variant = Marshal.PtrToStringUTF8(info->Variant)!;
        Directory = Marshal.PtrToStringUTF8(info->Directory)!;
        Cached = info->Cached != 0;
        Overridden = info->Overridden != 0;
        InMemory = info->InMemory != 0;
    }

    /// <summary>The bundle's name.</summary>
    public string Name { get; }

    /// <summary>The bundle's version; empty if it has none.</summary>
    public string Version { get; }

    /// <summary>This process's platform, such as <c>linux-x64</c>.</summary>
    public string Platform { get; }

    /// <summary>The variant that was chosen.</summary>
    public string Variant { get; }

    /// <summary>The absolute path of the directory that holds the files.</summary>
    public string Directory { get; }

    /// <summary>Whether <see cref="Directory"/> is in the cache.</summary>
    public bool Cached { get; }

    /// <summary>Whether <see cref="Directory"/> is the folder that <see cref="BundleOptions.Override"/> names.</summary>
    public bool Overridden { get; }

    /// <summary>Whether the libraries are in memory. Their paths are then links to that memory.</summary>
    public bool InMemory { get; }

    /// <summary>The variant's files, in load order.</summary>
    public IReadOnlyList<BundleFile> Files => _handle.List("nb_bundle_file", file => new BundleFile((NativeFile*)file));

    /// <summary>The variants that rank above the chosen one but could not be used, in order of preference.</summary>
    public IReadOnlyList<PassedOver> PassedOver => _handle.List("nb_bundle_passed_over", variant => new PassedOver((NativePassedOver*)variant));

    /// <summary>Opens a ZIP file, such as a <c>.nbundle</c>, or a folder that holds META-INF.</summary>
    /// <param name="path">The file or folder.</param>
    /// <param name="name">The bundle's name. It is needed only if the source holds several bundles.</param>
    /// <param name="options">How to open it.</param>
    public static Bundle OpenFile(string path, string? name = null, BundleOptions? options = null)
    {
        ArgumentException.ThrowIfNullOrEmpty(path);
        string absolute = Path.GetFullPath(path); // the working directory may change before the core reads the source again
        using Source source = System.IO.Directory.Exists(path) ? new FolderSource(path, absolute) : ZipSource.Of(path, () => File.OpenRead(absolute));
        return new Bundle(new BundleHandle(source, name, options, options?.TrustedKeys));
    }

    /// <summary>Opens a ZIP from a stream. A stream that cannot seek is first read into memory.</summary>
    /// <param name="stream">The ZIP. It is left open, and is not needed after this call.</param>
    /// <param name="name">The bundle's name. It is needed only if the source holds several bundles.</param>
    /// <param name="options">How to open it.</param>
    public static Bundle OpenStream(Stream stream, string? name = null, BundleOptions? options = null)
    {
        ArgumentNullException.ThrowIfNull(stream);
        using Source source = ZipSource.Of("the stream", () => stream, borrowed: true);
        return new Bundle(new BundleHandle(source, name, options, options?.TrustedKeys));
    }

    /// <summary>Opens a bundle that is embedded in an assembly.</summary>
    /// <remarks>
    /// An embedded bundle is opened once, by this call or by the first P/Invoke. Later calls return the same object.
    /// They check the version, the trusted keys and <c>RefuseSystemCopies</c>, and ignore all other options.
    /// </remarks>
    /// <param name="assembly">The assembly whose project has the <c>NativeBundle</c> item.</param>
    /// <param name="name">The bundle's name.</param>
    /// <param name="options">How to open it.</param>
    public static Bundle Open(Assembly assembly, string name, BundleOptions? options = null)
    {
        ArgumentNullException.ThrowIfNull(assembly);
        ArgumentException.ThrowIfNullOrEmpty(name);
        return EmbeddedBundle.Of(assembly, name).Open(options);
    }

    /// <summary>
    /// Attaches an embedded bundle, and puts off opening it where possible. The code generated for the
    /// <c>NativeBundle</c> item calls this before <c>Main</c>, so a problem with the bundle is logged as a warning, and
    /// left for a P/Invoke to throw.
    /// </summary>
    /// <param name="assembly">The assembly that holds the bundle.</param>
    /// <param name="name">The bundle's name.</param>
    /// <param name="fallback">Whether the bundle is used only for libraries that .NET's own search does not find.</param>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static void AttachEmbedded(Assembly assembly, string name, bool fallback)
    {
        ArgumentNullException.ThrowIfNull(assembly);
        ArgumentException.ThrowIfNullOrEmpty(name);
        try
        {
            Attach(assembly, EmbeddedBundle.Of(assembly, name), fallback ? AttachScope.Fallback : AttachScope.Context);
        }
#if !NET
        catch (BundleException error) when (error.Code == BundleErrorCode.Clash && !fallback && OperatingSystem.IsWindows() && !ModernDotnet.IsRunning)
        {
            throw; // .NET Framework cannot make a P/Invoke fail, so it would run the other copy
        }
#endif
        catch (BundleException error)
        {
            Errors.Warn(error);
        }
    }

    /// <summary>
    /// Runs a class library's module initializer now, because the bundles that it attaches may serve other assemblies
    /// before any of its own code runs. Only generated code calls this, as with <see cref="AttachEmbedded"/>.
    /// </summary>
    /// <param name="assembly">The app.</param>
    /// <param name="type">A type in the class library, or null if the library is missing.</param>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static void AttachReferenced(Assembly assembly, Type? type)
    {
        RuntimeHelpers.RunModuleConstructor((type?.Module ?? typeof(Bundle).Module).ModuleHandle);
#if !NET
        if (ModernDotnet.IsRunning)
#endif
        {
            Attachments.Prepare(assembly);
        }
    }

    /// <summary>
    /// Opens an embedded bundle that declares environment variables, because managed code may read them before any
    /// P/Invoke. Only generated code calls this, as with <see cref="AttachEmbedded"/>.
    /// </summary>
    /// <param name="assembly">The assembly that holds the bundle.</param>
    /// <param name="name">The bundle's name.</param>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static void OpenEmbedded(Assembly assembly, string name)
    {
        ArgumentNullException.ThrowIfNull(assembly);
        ArgumentException.ThrowIfNullOrEmpty(name);
        try
        {
            EmbeddedBundle.Of(assembly, name).Open();
        }
        catch (BundleException error)
        {
            Errors.Warn(error);
        }
    }

    /// <summary>
    /// On Mono, attaches each assembly's embedded bundles when the assembly is loaded, before Mono binds its P/Invokes.
    /// An app that MSBuild has built calls this before <c>Main</c>. On other runtimes it does nothing.
    /// </summary>
    public static void WatchAssemblies()
    {
#if !NET
        FrameworkAttachments.WatchAssemblies();
#endif
    }

    /// <summary>
    /// Makes the P/Invokes of every assembly in the default load context resolve from this bundle, ahead of the
    /// system's libraries. The bundled libraries that an assembly imports are loaded as soon as the assembly is loaded.
    /// </summary>
    public void Attach() => Attach(null, Keep(), AttachScope.Context);

    /// <summary>
    /// Makes an assembly's P/Invokes resolve from this bundle, ahead of the system's libraries.
    /// Names that the bundle lacks fall through, to bundles attached later and then to .NET.
    /// </summary>
    /// <remarks>
    /// This sets the assembly's <c>DllImportResolver</c>, of which it can have only one. If the assembly already has
    /// one, or has code that sets one, the libraries that it imports are instead loaded at once, so that .NET's search
    /// finds them. On .NET Framework and Mono they are always loaded at once.
    /// </remarks>
    /// <param name="assembly">The assembly that declares the P/Invokes.</param>
    public void Attach(Assembly assembly)
    {
        ArgumentNullException.ThrowIfNull(assembly);
        Attach(assembly, Keep(), AttachScope.Assembly);
    }

    /// <summary>
    /// Offers this bundle to every assembly of the default load context, for libraries that .NET itself does not find.
    /// On .NET Framework and Mono it loads the bundle's entries at once, so they win over the system's libraries.
    /// </summary>
    public void AttachFallback() => Attach(null, Keep(), AttachScope.Fallback);

#if NET
    /// <summary>
    /// Offers this bundle to every assembly of a load context, for libraries that .NET itself does
    /// not find. A system library of the same name therefore wins.
    /// </summary>
    /// <param name="context">The load context; the default one if null.</param>
    public void AttachFallback(System.Runtime.Loader.AssemblyLoadContext? context = null) =>
        Attachments.Attach(null, Keep(), AttachScope.Fallback, context);
#endif

    /// <summary>Loads the bundle's entries and their dependencies.</summary>
    public void Load() => _handle.LoadEntries();

    /// <summary>Loads one library and its dependencies. They stay loaded.</summary>
    /// <param name="name">
    /// The library's exact name, its name without <c>lib</c>, <c>.dll</c>, <c>.so[.N]</c> or <c>.dylib</c>, or an
    /// alias. They are tried in that order.
    /// </param>
    /// <returns>A handle for <c>NativeLibrary.GetExport</c>.</returns>
    public nint Load(string name)
    {
        ArgumentNullException.ThrowIfNull(name);
        return _handle.Load(name, required: true, out _);
    }

    /// <summary>
    /// Loads a library if this bundle has it. Call this from a <c>DllImportResolver</c> of your own. If the bundle has
    /// the library but cannot load it, this throws a <see cref="BundleException"/>.
    /// </summary>
    /// <param name="name">A name, as for <see cref="Load(string)"/>. If several libraries match, .NET's search order decides.</param>
    /// <param name="handle">The library's handle, or zero.</param>
    /// <returns>Whether the bundle has that library.</returns>
    public bool TryResolve(string name, out nint handle)
    {
        ArgumentNullException.ThrowIfNull(name);
        handle = _handle.Load(Unambiguous(BundleList.NameInBundle(name)), required: false, out _);
        return handle != 0;
    }

    /// <summary>Finds a data file or a library, and unpacks it if needed. Loads nothing.</summary>
    /// <param name="name">A data file's name, or a name as for <see cref="Load(string)"/>.</param>
    public BundleFile Find(string name)
    {
        ArgumentNullException.ThrowIfNull(name);
        return _handle.Find(name);
    }

    /// <summary>Returns the wall-clock time that a stage took.</summary>
    /// <param name="stage">Which stage.</param>
    public TimeSpan Elapsed(BundleStage stage) => _handle.Elapsed(stage);

    /// <summary>
    /// Releases the bundle, and removes its directory if no library was loaded. It unloads no library. It does nothing
    /// for an embedded or attached bundle, because a P/Invoke may still need that bundle later.
    /// </summary>
    public void Dispose()
    {
        if (!_kept)
        {
            _handle.Dispose();
        }
    }

    bool IBundleProvider.MayHave(string library) => _handle.FindError(library) != BundleErrorCode.NoLibrary;

    IEnumerable<string> IBundleProvider.TopLibraries() =>
        Files.Where(file => file.Role is BundleFileRole.Entry or BundleFileRole.Plugin).Select(file => file.Name);

    Bundle IBundleProvider.Open() => this;

    /// <summary>Makes Dispose do nothing, because P/Invokes may bind to the bundle at any later time.</summary>
    internal Bundle Keep()
    {
        ObjectDisposedException.ThrowIf(_handle.IsClosed, this);
        _kept = true;
        return this;
    }

    internal void Release() => _handle.Dispose();

    internal string HashOf(string name) => Find(Unambiguous(name)).Sha256;

    /// <summary>Loads a library and returns its path, which is that of an identical copy if one was already loaded.</summary>
    internal string LoadAndLocate(string name)
    {
        _handle.Load(Unambiguous(name), required: true, out string path);
        return path;
    }

    private static void Attach(Assembly? assembly, IBundleProvider bundle, AttachScope scope)
    {
#if !NET
        if (!ModernDotnet.IsRunning)
        {
            FrameworkAttachments.Attach(assembly, bundle, scope);
            return;
        }
#endif
        Attachments.Attach(assembly, bundle, scope);
    }

    /// <summary>If a name fits several libraries, returns the name of the one that .NET would find first.</summary>
    private string Unambiguous(string name)
    {
        if (_handle.FindError(name) != BundleErrorCode.Ambiguous)
        {
            return name;
        }
        string suffix = OperatingSystem.IsWindows() ? ".dll" : OperatingSystem.IsMacOS() ? ".dylib" : ".so";
        // A file that is unpacked on demand may not be in the directory yet.
        return Array.Find(
            [name + suffix, "lib" + name + suffix, "lib" + name],
            spelling => File.Exists(Path.Combine(Directory, spelling)) || Files.Any(file => file.Name == spelling)) ?? name;
    }
}
