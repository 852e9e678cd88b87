using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using NativeBundle.Interop;
using NativeBundle.Sources;

namespace NativeBundle.Resolving;

/// <summary>A bundle embedded in an assembly. It is opened once for all callers, and a failed open is tried again.</summary>
[SuppressMessage("Design", "CA1001", Justification = "It stays open as long as its assembly is loaded.")]
internal sealed class EmbeddedBundle(Assembly assembly, string name) : IBundleProvider
{
    // The table holds its keys weakly, so that a collectible assembly can be unloaded.
    private static readonly ConditionalWeakTable<Assembly, Dictionary<string, EmbeddedBundle>> Known = new();

    private readonly object _lock = new();
    private nint _description;
    private Bundle? _bundle;
    private BundleOptions? _openedWith;
    private BundleOptions? _optionsWithKeys;
    private bool _opening;
    private bool _warned;

    public static EmbeddedBundle Of(Assembly assembly, string name)
    {
        lock (Known)
        {
            if (!Known.TryGetValue(assembly, out Dictionary<string, EmbeddedBundle>? bundles))
            {
                Known.Add(assembly, bundles = []);
            }
            if (!bundles.TryGetValue(name, out EmbeddedBundle? bundle))
            {
                bundles.Add(name, bundle = new EmbeddedBundle(assembly, name));
#if !NET
                if (ModernDotnet.IsRunning)
#endif
                {
                    Attachments.WhenUnloading(assembly, bundle.Release);
                }
            }
            return bundle;
        }
    }

    public bool MayHave(string library)
    {
        lock (_lock)
        {
            if (_bundle is IBundleProvider open)
            {
                return open.MayHave(library);
            }
            using var arena = new Utf8Arena();
            return (int)Core.Call("nb_description_has_library", Describe(), arena.Text(library)) != 0;
        }
    }

    public IEnumerable<string> TopLibraries()
    {
        lock (_lock)
        {
            List<string> libraries = [];
            while (Marshal.PtrToStringUTF8(Core.Call("nb_description_top_library", Describe(), libraries.Count)) is string library)
            {
                libraries.Add(library);
            }
            return libraries;
        }
    }

    public Bundle Open() => Open(null);

    public Bundle Open(BundleOptions? options)
    {
        lock (_lock)
        {
            if (_bundle is null)
            {
                _bundle = OpenOnce(options);
            }
            else if (options is not null)
            {
                CheckLateOptions(_bundle, options);
            }
            return _bundle;
        }
    }

    /// <summary>Returns the bundle's nb_description, which lists its libraries without unpacking them.</summary>
    private nint Describe()
    {
        if (_description == 0)
        {
            using Source source = ResourceSource.Of(assembly, name);
            Core.Start(new Settings(null));
            using var arena = new Utf8Arena();
            using var callbacks = new Callbacks(source, null);
            // These settings are cleared so that a bad value is reported when the bundle is opened, and not here.
            nint settings = arena.List((string[])["override=", "cache_check=", "memory=", "log=off"]);
            _description = callbacks.PassTo("nb_describe_source", new NativeOptions { Name = arena.Text(name), Settings = settings }, arena);
        }
        return _description;
    }

    private Bundle OpenOnce(BundleOptions? options)
    {
        // The lock is reentrant, so the same thread can get here again, as when a log sink makes a P/Invoke.
        if (_opening)
        {
            throw Errors.StillOpening(name);
        }
        _opening = true;
        try
        {
            // Trusted keys are remembered, so that a later P/Invoke cannot open a bundle that they have rejected.
            _optionsWithKeys = options?.TrustedKeys is null ? _optionsWithKeys : options;
            _openedWith = options ?? _optionsWithKeys;
            using Source source = ResourceSource.Of(assembly, name);
            return new Bundle(new BundleHandle(source, name, _openedWith, _optionsWithKeys?.TrustedKeys)).Keep();
        }
        finally
        {
            _opening = false;
        }
    }

    // It is too late to apply options to an open bundle. Those that ask for a check must not pass as if it had been made.
    private void CheckLateOptions(Bundle bundle, BundleOptions options)
    {
        // Any one of the keys that opened the bundle may have signed it, so this caller must trust them all.
        IReadOnlyList<string>? keysUsed = _optionsWithKeys?.TrustedKeys;
        if (options.TrustedKeys is { } keys && (keysUsed is null || !new HashSet<string>(keys).IsSupersetOf(keysUsed)))
        {
            throw Errors.OpenWithout(name, "these trusted keys", keys.Count == 0 ? BundleErrorCode.InvalidArgument : BundleErrorCode.Untrusted);
        }
        if (options.RefuseSystemCopies && keysUsed is null && _openedWith is not { RefuseSystemCopies: true })
        {
            throw Errors.OpenWithout(name, nameof(options.RefuseSystemCopies), BundleErrorCode.InvalidArgument);
        }
        if (_openedWith is null && options.AffectsOpening && !_warned)
        {
            _warned = true;
            Errors.WarnOfLateOptions(name);
        }
        if (options.Version is string wanted && wanted != bundle.Version)
        {
            throw Errors.WrongVersion(bundle, wanted);
        }
    }

    // This runs when a managed plug-in unloads. The core keeps the libraries loaded, and reuses them if it is reloaded.
    private void Release()
    {
        lock (_lock)
        {
            _bundle?.Release();
            _bundle = null;
            if (_description != 0)
            {
                Core.Call("nb_description_release", _description);
                _description = 0;
            }
        }
    }
}
