using System.Diagnostics;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.RegularExpressions;
using Microsoft.Build.Framework;

namespace NativeBundle.Build;

/// <summary>Runs the nbpack that this package carries, and logs its findings as MSBuild's own.</summary>
public abstract class NbpackTask : Microsoft.Build.Utilities.Task
{
    private readonly HashSet<string> _logged = [];

    /// <summary>A folder of the build's own.</summary>
    [Required]
    public string Work { get; set; } = "";

    protected string Bundle => Path.Combine(Work, "bundle");

    /// <summary>As Windows' C runtime reads it, and .NET does on every OS. No shell is involved.</summary>
    protected static string CommandLine(params IEnumerable<string> words) =>
        string.Join(" ", words.Select(word => $"\"{Regex.Replace(word, @"(\\*)(""|\z)", Escaped)}\""));

    /// <summary>Returns whether it succeeded.</summary>
    protected bool Run(string commandLine, bool showSummary)
    {
        bool windows = RuntimeInformation.IsOSPlatform(OSPlatform.Windows);
        string os = RuntimeInformation.IsOSPlatform(OSPlatform.OSX) ? "osx" : "linux";
        // Windows on arm64 runs x64 programs.
        string host = windows ? "win-x64" : $"{os}-{RuntimeInformation.OSArchitecture}".ToLowerInvariant();
        string tools = Path.GetDirectoryName(Path.GetDirectoryName(typeof(NbpackTask).Assembly.Location));
        string program = Path.Combine(tools, host, windows ? "nbpack.exe" : "nbpack");
        if (!File.Exists(program))
        {
            LogError($"This package carries no nbpack for {host}.");
            return false;
        }
        Log.LogCommandLine(MessageImportance.Normal, $"{program} {commandLine}");
        using Process process = Process.Start(new ProcessStartInfo(program, commandLine)
        {
            UseShellExecute = false,
            CreateNoWindow = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            StandardOutputEncoding = Encoding.UTF8,
            StandardErrorEncoding = Encoding.UTF8,
        });
        Task<string> summary = process.StandardOutput.ReadToEndAsync();
        LogFindings(process.StandardError.ReadToEnd());
        process.WaitForExit();
        if (process.ExitCode != 0 && !Log.HasLoggedErrors)
        {
            LogError($"nbpack ended with status {process.ExitCode}.");
        }
        Log.LogMessage(showSummary ? MessageImportance.High : MessageImportance.Low, "{0}", summary.Result.TrimEnd());
        return process.ExitCode == 0;
    }

    protected void LogWarning(string text) => Log.LogWarning(null, "NB008", null, null, 0, 0, 0, 0, "{0}", text);

    private static string Escaped(Match match) =>
        match.Groups[1].Value + match.Groups[1].Value + match.Groups[2].Value.Replace("\"", "\\\"");

    private void LogError(string text) => Log.LogError(null, "NB009", null, null, 0, 0, 0, 0, "{0}", text);

    private void LogFindings(string findings)
    {
        foreach (string finding in Regex.Split(findings.Trim(), "(?:^|\n)nbpack: ").Where(text => text.Length > 0 && _logged.Add(text)))
        {
            if (finding.StartsWith("note: ", StringComparison.Ordinal))
            {
                Log.LogMessage(MessageImportance.High, "{0}", finding);
            }
            else if (finding.StartsWith("warning: ", StringComparison.Ordinal))
            {
                LogWarning(finding.Substring("warning: ".Length));
            }
            else
            {
                LogError(Regex.Replace(finding, "^error: ", ""));
            }
        }
    }
}
