using System;
using System.IO;
using NativeBundle.Bootstrap;

namespace NativeBundle;

/// <summary>
/// The options of one open, with the environment filled in. The core is not left to read the
/// environment itself, because on Unix it would not see what the program has set from .NET.
/// </summary>
internal sealed class Settings
{
    // Each of these is empty when it is off.
    public readonly string Tmpdir;
    public readonly string Cache;
    public readonly string Variant;
    public readonly string Override;

    public readonly string HostTmpdir;
    public readonly BundleCacheCheck CacheCheck;
    public readonly BundleMemory Memory;

    /// <summary>Zero, NB_LOG_DEFAULT, unless it is set to a level.</summary>
    public readonly BundleLogLevel Log;

    public Settings(BundleOptions? options)
    {
        Tmpdir = options?.Tmpdir ?? Variable("NATIVEBUNDLE_TMPDIR");
        Cache = options?.Cache ?? Variable("NATIVEBUNDLE_CACHE");
        Variant = options?.Variant ?? Variable("NATIVEBUNDLE_VARIANT");
        Override = options?.Override ?? Variable("NATIVEBUNDLE_OVERRIDE");
        HostTmpdir = OperatingSystem.IsWindows() || Variable("TMPDIR").Length != 0
            ? Path.TrimEndingDirectorySeparator(Path.GetTempPath())
            : "/tmp";
        CacheCheck = (BundleCacheCheck)Choice((int)(options?.CacheCheck ?? 0), "NATIVEBUNDLE_CACHE_CHECK", ["hash", "stamp"]);
        Memory = (BundleMemory)Choice((int)(options?.Memory ?? 0), "NATIVEBUNDLE_MEMORY", ["never", "fallback", "always"]);
        string log = Variable("NATIVEBUNDLE_LOG");
        if (options is not null || log.Length != 0)
        {
            Log = LogLevel(options, log);
        }
    }

    /// <summary>An environment variable; empty if unset, as all are to a set-user-ID process.</summary>
    public static string Variable(string name)
    {
        string? value = Environment.GetEnvironmentVariable(name);
        return value is null || (!OperatingSystem.IsWindows() && Libc.IsSetUserId()) ? "" : value;
    }

    /// <summary>The option's number, or else that of the variable's value, counted from 1. The first is the default.</summary>
    private static int Choice(int option, string variable, string[] names)
    {
        string value = option != 0 ? "" : Variable(variable);
        for (int index = 0; option == 0 && index < names.Length; index++)
        {
            option = value.Length == 0 || value.Equals(names[index], StringComparison.OrdinalIgnoreCase) ? index + 1 : 0;
        }
        return option != 0 ? option : throw Errors.BadChoice(variable, value, names);
    }

    public static BundleLogLevel LogLevel(BundleOptions? options, string variable) =>
        options?.Log ?? variable switch
        {
            "debug" => BundleLogLevel.Debug,
            "info" => BundleLogLevel.Info,
            "warn" => BundleLogLevel.Warn,
            "error" => BundleLogLevel.Error,
            "off" => BundleLogLevel.Off,
            _ => default,
        };
}
