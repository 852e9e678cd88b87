namespace Tests;

/// <summary>What App prints for its steps on wchar_t text.</summary>
internal static class Expected
{
    public const string Swig = "swig Hello, features (8) Hello, modèle (6) Hello, 模型 (2) Hello, 😀 (1)";

    /// <summary>The emoji is one wchar_t on Linux, and two on Windows.</summary>
    public static string Text(string step, int emojiLength) =>
        $"{step} 8,1,features,features,features 6,1,modèle,modèle,modèle 2,1,模型,模型,模型 "
        + $"{emojiLength},1,😀,😀,😀 [] null {8 + 6 + 2 + emojiLength}";
}
