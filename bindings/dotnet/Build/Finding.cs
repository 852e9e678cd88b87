using System.Security;
using System.Text.RegularExpressions;
using Microsoft.Build.Utilities;

namespace NativeBundle.Build;

/// <summary>One of nbpack's notes, warnings or errors, logged in MSBuild's style: a code, one line, and a fix as project XML.</summary>
internal sealed class Finding(string text)
{
    private const string OtherWarning = "NB008", AnyError = "NB009";

    // nbpack prints no codes, so a regular expression, Phrase, recognizes each kind of finding. An error is always logged
    // as NB009. Flags holds the nbpack arguments that fix the finding, if there are any. In Flags, $1 stands for Phrase's
    // first group and FILE for the file that the finding is about. docs/reference/errors.md lists the codes.
    private static readonly (string Code, string Phrase, string Flags)[] Kinds =
    [
        ("NB101", "holds no shared library|passed over: it is built for", ""),
        ("NB102", "that nothing in the bundle", ""),
        ("NB103", "needs the GPU driver", ""),
        ("NB104", "its run path", ""),
        ("NB105", "asks for an executable stack", "--clear-execstack"),
        ("NB106", "of static TLS", ""),
        ("NB107", @"is a C\+\+ runtime", "--exclude FILE"),
        ("NB108", @"needs the Visual C\+\+ runtime: (.*)", "--system $1"),
        ("NB109", @"cannot find ([^\s,]+)(?s:.*)with --system", "--system $1"),
        ("NB110", "by its bare name", "--env NAME=${BUNDLE}"),
        ("NB111", "seems to look for(?s:.*)with (--prefix .*)", "$1"),
        ("NB112", "is the --prefix, but", ""),
        ("NB113", "in their place: (--env .*)", "$1"),
        ("NB114", "two different libraries are imported", "--exclude FILE"),
        ("NB115", "and others are builds of(?s:.*)builds: +(.*)", "--plugin $1"),
        ("NB116", "have no core for", ""),
        ("NB117", "past the limit of", "--strip"),
        ("NB118", "voids its", "--keep FILE"),
        ("NB119", "so it stays so", ""),
        ("NB120", "nbpack cannot keep|--isolate cannot keep", ""),
        ("NB121", @"may ask LoadLibrary for ([^\s,]+)", "--keep $1"),
        ("NB122", "has a new manifest", ""),
        (AnyError, "nothing was written\\s+try: +(.*--exclude.*)", "$1"),
    ];

    public void LogTo(TaskLoggingHelper log)
    {
        (string code, string phrase, string flags) = Array.Find(Kinds, kind => Regex.IsMatch(text, kind.Phrase));
        string fix = flags is null or "" ? "" : $" In the project file: <NativeBundleArguments>$(NativeBundleArguments) {FillIn(phrase, flags)}</NativeBundleArguments>";
        // The text is joined into one line, because MSBuild would repeat the code on each line of a longer message.
        string line = Regex.Replace(Regex.Replace(text.Trim(), @"^(warning|error( \(--strict\))?): ", ""), @"\s*\n\s*(\w[\w -]*: +)?", "; $1");
        line = Regex.Replace(line, ":  +", ": ").TrimEnd('.') + ".";
        if (text.StartsWith("warning: ", StringComparison.Ordinal))
        {
            code ??= OtherWarning;
            log.LogWarning(null, code, null, null, 0, 0, 0, 0, "{0}", line + (fix.Length != 0 ? fix : $" To accept it: <NoWarn>$(NoWarn);{code}</NoWarn>"));
        }
        else if (text.StartsWith("note: ", StringComparison.Ordinal) || (fix.Length == 0 && text.Contains("; nothing was written")))
        {
            log.LogMessage("{0}", text);
        }
        else
        {
            log.LogError(null, AnyError, null, null, 0, 0, 0, 0, "{0}", line + fix);
        }
    }

    /// <summary>Replaces $1 and FILE in the flags, and quotes the result for Windows and escapes it for MSBuild and XML.</summary>
    private string FillIn(string phrase, string flags)
    {
        string file = Regex.Match(text, @"^[^:]*: (?:.*?/)?([^/\n]+?): ").Groups[1].Value;
        string value = Regex.Match(text, phrase).Groups[1].Value.Trim().Replace('\'', '"');
        string flag = flags.Split(' ')[0];
        // If the group is a list of names, the flag is repeated before each name.
        string words = flags.Replace("FILE", $"\"{file}\"").Replace("$1", flag == "$1" ? value : value.Replace(", ", $" {flag} "));
        return SecurityElement.Escape(words.Replace("%", "%25").Replace("$(", "%24(").Replace("@(", "%40(")).Replace("&quot;", "\"");
    }
}
