using System;
using System.Collections.Generic;
using System.IO;
using NativeBundle.Bootstrap;

namespace NativeBundle;

/// <summary>
/// The settings for opening one bundle, as the text that the core parses. The shim reads the environment for the core,
/// because on Unix the core would not see variables that the program has set through .NET.
/// </summary>
internal sealed class Settings
{
    /// <summary>The settings, each in the form name=value.</summary>
    public readonly List<string> Lines = [];

    // CoreLoader needs these. Each is empty when it is not set, and Memory is in upper case.
    public readonly string Tmpdir;
    public readonly string Cache;
    public readonly string Memory;
    public readonly string HostTmpdir = OperatingSystem.IsWindows() || Variable("TMPDIR") is { Length: > 0 }
        ? Path.TrimEndingDirectorySeparator(Path.GetTempPath())
        : "/tmp";

    public Settings(BundleOptions? options)
    {
        string cache = options?.Cache ?? Default("cache");
        Tmpdir = Add("tmpdir", options?.Tmpdir);
        Cache = Add("cache", cache != "user" ? cache : UserCaches.Length != 0 ? Path.Combine(UserCaches, "nativebundle") : "");
        string memory = Add("memory", options is null or { Memory: 0 } ? null : options.Memory.ToString());
        Memory = ToUpperAscii(memory);
        Add("cache_check", options is null or { CacheCheck: 0 } ? null : options.CacheCheck.ToString());
        Add("variant", options?.Variant);
        Add("override", options?.Override);
        Add("log", options?.Log?.ToString());
        // The core checks this value too, but by then a misspelt "always" would have caused the core to be written to disk.
        if (Memory is not ("" or "NEVER" or "FALLBACK" or "ALWAYS"))
        {
            throw Errors.BadMemory(memory);
        }
    }

    /// <summary>The folder where this user's programs keep their caches, or empty.</summary>
    public static string UserCaches =>
        OperatingSystem.IsWindows() ? Variable("LOCALAPPDATA") ?? ""
        : OperatingSystem.IsLinux() && Variable("XDG_CACHE_HOME") is { Length: > 0 } caches ? caches
        : Variable("HOME") is { Length: > 0 } home ? home + (OperatingSystem.IsLinux() ? "/.cache" : "/Library/Caches")
        : "";

    /// <summary>Returns an environment variable, or null if it is not set or the process is set-user-ID.</summary>
    public static string? Variable(string name) =>
        Environment.GetEnvironmentVariable(name) is string value && (OperatingSystem.IsWindows() || !Libc.IsSetUserId()) ? value : null;

    /// <summary>Returns a setting from the environment, or else from the app's project file.</summary>
    public static string Default(string name) =>
        Variable("NATIVEBUNDLE_" + ToUpperAscii(name)) ?? AppDomain.CurrentDomain.GetData("NativeBundle." + name) as string ?? "";

    /// <summary>Replaces ToUpperInvariant, which would load ICU. Loading ICU takes longer than opening a small bundle.</summary>
    public static string ToUpperAscii(string text)
    {
        char[] letters = text.ToCharArray();
        for (int i = 0; i < letters.Length; i++)
        {
            letters[i] = letters[i] is >= 'a' and <= 'z' ? (char)(letters[i] - 'a' + 'A') : letters[i];
        }
        return new string(letters);
    }

    private string Add(string name, string? option)
    {
        option ??= Default(name);
        Lines.Add(name + "=" + option);
        return option;
    }
}
