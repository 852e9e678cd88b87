namespace Tests;

public sealed class OnnxTests : Workspace
{
    [Fact]
    public void TheUnmodifiedWrapperRunsAModel()
    {
        Dotnet("build", "Onnx", "-p:Fetch=true").Lines();
        string bundle = Pack("onnx.nbundle", "--level", "1", Paths.NuGetCache($"microsoft.ml.onnxruntime/1.32.0/runtimes/{Platform}/native"));
        Assert.Empty(Directory.GetFiles(Output("Onnx"), "libonnxruntime*", SearchOption.AllDirectories));

        foreach (string how in (string[])["attach", "fallback"])
        {
            string[] lines = Run(Path.Join(Output("Onnx"), "Onnx.dll"), [bundle, how], "ORT_DISABLE_TELEMETRY=1", $"HOME={NewFolder()}");

            Assert.Equal(["4 9 16", "from the bundle: True"], lines);
        }
    }
}
