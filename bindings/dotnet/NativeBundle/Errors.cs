using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using NativeBundle.Bootstrap;

namespace NativeBundle;

/// <summary>
/// Builds the shim's own errors and warnings, in the same form as the core's. Keeping the formatting here saves
/// start-up time, because the JIT then compiles it only when something fails.
/// </summary>
internal static class Errors
{
    private const string CannotStart = "cannot start NativeBundle's runtime: ";

    public static BundleException NoCore(string platform, List<string> platforms) => new(
        BundleErrorCode.NoPlatform,
        $"{CannotStart}this program has none for {platform}"
        + Detail("it has", string.Join(", ", platforms))
        + Detail("fix", $"reference the package NativeBundle.Cores, and add {platform} to the property NativeBundleCorePlatforms"));

    public static BundleException OpenWithout(string bundle, string option, BundleErrorCode code) => new(
        code,
        $"bundle \"{bundle}\" is already open, and not with {option}"
        + Detail("fix", "set Attach=\"false\" on the item, and call Attach after Bundle.Open"));

    public static BundleException FoundBeside(string bundle, Assembly assembly, string import) => new(
        BundleErrorCode.Clash,
        $"cannot attach bundle \"{bundle}\" to {assembly.GetName().Name}: another \"{import}\" lies beside it, which .NET Framework takes first"
        + Detail("fix", "remove that copy"));

    public static BundleException DamagedCore(string resource) => new(
        BundleErrorCode.Damaged,
        $"{CannotStart}the resource {resource} fails its CRC-32"
        + Detail("fix", "restore the NativeBundle package again, and rebuild"));

    public static BundleException NoRoot(string tried) => new(
        BundleErrorCode.NoRoot,
        $"{CannotStart}there is no folder to unpack it into{tried}"
        + Detail("fix", "set NATIVEBUNDLE_TMPDIR to a folder that is writable and allows execution, or on Linux set NATIVEBUNDLE_MEMORY=fallback"));

    public static BundleException RefusedByPolicy(PolicyRefusal refusal, string tried) => new(
        BundleErrorCode.LoadFailed,
        $"cannot start NativeBundle: {refusal.Policy} refuses its runtime{tried}"
        + Detail("fix", "build the app with <NativeBundleLooseCores>true</NativeBundleLooseCores>, and " + refusal.Fix));

    public static BundleException Unreadable(string source, Exception cause) => cause switch
    {
        FileNotFoundException or DirectoryNotFoundException =>
            new(BundleErrorCode.NoBundle, $"cannot open {source}: it does not exist", cause),
        InvalidDataException =>
            new(BundleErrorCode.Damaged, $"cannot open {source}: it is not a whole ZIP file: {cause.Message}", cause),
        _ => new(BundleErrorCode.Io, $"cannot read {source}: {cause.Message}", cause),
    };

    public static BundleException WrongVersion(Bundle bundle, string wanted) => new(
        BundleErrorCode.WrongVersion,
        $"bundle \"{bundle.Name}\" is version \"{bundle.Version}\", not \"{wanted}\"");

    public static BundleException StillOpening(string bundle) => new(
        BundleErrorCode.InvalidArgument,
        $"cannot use bundle \"{bundle}\" yet: this thread is still opening it"
        + Detail("fix", "keep the log sink from calling into the bundle"));

    public static BundleException Shadowed(Assembly assembly, string import, string result) => new(
        BundleErrorCode.Clash,
        $"for {assembly.GetName().Name}, .NET finds another \"{import}\" than the bundle's, and {result}"
        + Detail("fix", "remove that copy from the app's folder or the library path, or give the bundled file its name"));

    public static void WarnOfEarlyBinding(Assembly assembly, string import) => Warn(
        $"another \"{import}\" is loaded, and Mono may have bound the P/Invokes of {assembly.GetName().Name} to it before its bundle was attached"
        + Detail("fix", "call Bundle.WatchAssemblies first, in a method that uses no wrapper"));

    public static void WarnOfLateOptions(string bundle) => Warn(
        $"bundle \"{bundle}\" ignores these options: it is already open"
        + Detail("fix", "put the settings in the app's project file; or set Attach=\"false\" on the item, and call Attach after Bundle.Open"));

    /// <summary>Logs an error as a warning, for callers that must not throw. It ignores a bundle built only for other platforms.</summary>
    public static void Warn(BundleException? error)
    {
        if (error is { Code: not BundleErrorCode.NoPlatform })
        {
            Warn(error.Message);
        }
    }

    // The shim's own warnings always go to stderr. BundleOptions.Log and LogSink apply only to the core's.
    private static void Warn(string message)
    {
        if (Settings.ToUpperAscii(Settings.Default("log")) is not ("ERROR" or "OFF"))
        {
            Console.Error.WriteLine("nativebundle: warning: " + message);
        }
    }

    public static BundleException BadMemory(string value) => new(
        BundleErrorCode.InvalidArgument,
        $"NATIVEBUNDLE_MEMORY is \"{value}\", not never, fallback or always");

    public static BundleException NulInText(string text) => new(
        BundleErrorCode.InvalidArgument,
        $"\"{string.Join("\\0", text.Split('\0'))}\" has a NUL character in it");

    /// <summary>Returns a line such as "fix: ..." to append to a message.</summary>
    public static string Detail(string label, string text) => $"\n  {label + ":",-10} {text}";
}
