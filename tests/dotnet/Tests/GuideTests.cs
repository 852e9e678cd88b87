using System.Text.RegularExpressions;

namespace Tests;

public sealed partial class GuideTests
{
    [Theory]
    [InlineData("docs/dotnet.md")]
    [InlineData("bindings/dotnet/NativeBundle/Package/README.md")]
    public void EverySnippetIsCodeThatIsCompiled(string page)
    {
        string[] folders = ["examples/dotnet", "tests/dotnet/Apps", "tests/dotnet/native"];
        string code = WithoutSpaces(string.Concat(
            folders.SelectMany(folder => Directory.GetFiles(Paths.Source(folder), "*", SearchOption.AllDirectories)).Select(File.ReadAllText)));

        MatchCollection snippets = Snippet().Matches(File.ReadAllText(Paths.Source(page)));

        Assert.NotEmpty(snippets);
        Assert.All(snippets, snippet => Assert.Contains(WithoutSpaces(snippet.Groups[1].Value), code));
    }

    private static string WithoutSpaces(string text) => string.Concat(text.Where(c => !char.IsWhiteSpace(c)));

    [GeneratedRegex("```(?:csharp|swig)\n(.*?)```", RegexOptions.Singleline)]
    private static partial Regex Snippet();
}
