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
        string memory = Variable("NATIVEBUNDLE_MEMORY");
        Memory = options is { Memory: not BundleMemory.Default } ? options.Memory
            : memory.Length == 0 ? BundleMemory.Never
            : MemoryNamed(memory);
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

    private static BundleMemory MemoryNamed(string name) => name.ToUpperInvariant() switch
    {
        "NEVER" => BundleMemory.Never,
        "FALLBACK" => BundleMemory.Fallback,
        "ALWAYS" => BundleMemory.Always,
        _ => throw Errors.BadMemory(name),
    };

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
