using System.Security.Cryptography;
using System.Text.RegularExpressions;
using Microsoft.Build.Framework;

namespace NativeBundle.Build;

/// <summary>Packs and merges into the work folder, unless nothing that nbpack read has changed.</summary>
public sealed class PackNativeBundle : NbpackTask
{
    /// <summary>Names the bundle, unless <see cref="Name"/> or an nbpack.toml does.</summary>
    [Required]
    public string ProjectName { get; set; } = "";

    public ITaskItem[] Inputs { get; set; } = [];

    /// <summary>Other bundles to merge.</summary>
    public ITaskItem[] Merge { get; set; } = [];

    public string Name { get; set; } = "";

    public string Config { get; set; } = "";

    /// <summary>More for nbpack build, as on a command line.</summary>
    public string Arguments { get; set; } = "";

    [Output]
    public string[] Written { get; private set; } = [];

    private string Depfile => Path.Combine(Work, "inputs.d");

    private string Built => Path.Combine(Work, Regex.Replace(ProjectName.ToLowerInvariant(), "[^a-z0-9._-]", "-") + ".nbundle");

    private bool Builds => Inputs.Length > 0 || Merge.Length == 0 || Config.Length > 0 || File.Exists("nbpack.toml");

    private string BuildCommand => CommandLine(
        [
            "build", "-o", Built, "--depfile", Depfile, .. FullPaths(Inputs),
            .. Flag("--name", Name), .. Flag("--config", Config.Replace('\\', '/')),
        ]) + " " + Regex.Replace(Arguments, @"\s*\n\s*", " ");

    public override bool Execute()
    {
        string stamp = Path.Combine(Work, "stamp.txt");
        if (File.Exists(stamp) && Directory.Exists(Bundle) && File.ReadAllText(stamp) == Stamp())
        {
            Log.LogMessage("The bundle is up to date.");
        }
        else if (Pack())
        {
            File.WriteAllText(stamp, Stamp());
        }
        Written = Directory.GetFiles(Work, "*", SearchOption.AllDirectories);
        return !Log.HasLoggedErrors;
    }

    private static IEnumerable<string> FullPaths(ITaskItem[] items) => items.Select(item => item.GetMetadata("FullPath"));

    private static string[] Flag(string name, string value) => value.Length == 0 ? [] : [name, value];

    private static string[] PartsOf(string bundle) =>
        Directory.Exists(bundle) ? Directory.GetFiles(bundle, "*", SearchOption.AllDirectories) : [bundle];

    /// <summary>A file counts by its bytes, and a folder by its names. What is missing never matches.</summary>
    private static string StateOf(string path)
    {
        if (!File.Exists(path))
        {
            return Directory.Exists(path)
                ? string.Join("|", Directory.GetFileSystemEntries(path).OrderBy(name => name, StringComparer.Ordinal))
                : Guid.NewGuid().ToString();
        }
        using var hash = SHA256.Create();
        using FileStream file = File.OpenRead(path);
        return Convert.ToBase64String(hash.ComputeHash(file));
    }

    private bool Pack()
    {
        Directory.CreateDirectory(Work).Delete(recursive: true);
        Directory.CreateDirectory(Work);
        string[] merge = ["merge", "-o", Bundle, "--sbom", Path.Combine(Work, "sbom.json"), .. Builds ? [Built] : (string[])[], .. FullPaths(Merge)];
        bool packed = (!Builds || Run(BuildCommand, showSummary: true)) && Run(CommandLine(merge), Merge.Length > 0);
        File.Delete(Built);
        return packed;
    }

    private string Stamp()
    {
        IEnumerable<string> read = (File.Exists(Depfile) ? File.ReadAllLines(Depfile) : [])
            .Where(line => line.StartsWith("  ", StringComparison.Ordinal))
            .Select(line => Regex.Replace(line, @"^  | \\$|\\([ #])|\$(\$)", "$1$2"));
        IEnumerable<string> states = read.Concat(FullPaths(Merge).SelectMany(PartsOf)).Select(path => $"{path} {StateOf(path)}");
        return string.Join("\n", [typeof(PackNativeBundle).Assembly.Location, Builds ? BuildCommand : "", .. states]);
    }
}
