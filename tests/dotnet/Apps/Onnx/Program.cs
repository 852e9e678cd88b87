using System.Text;
using Microsoft.ML.OnnxRuntime;
using NativeBundle;

internal static class Program
{
    private static void Main(string[] args)
    {
        Bundle bundle = Bundle.OpenFile(args[0]);
        if (args[1] == "attach")
        {
            bundle.Attach(typeof(InferenceSession).Assembly);
        }
        else
        {
            bundle.AttachFallback();
        }

        OrtEnv.Instance().DisableTelemetryEvents();
        using var session = new InferenceSession(SquaringModel());
        using var input = OrtValue.CreateTensorValueFromMemory<float>([2, 3, 4], [3]);
        using var options = new RunOptions();
        using IDisposableReadOnlyCollection<OrtValue> outputs = session.Run(options, ["x"], [input], ["y"]);
        Console.WriteLine(string.Join(' ', outputs[0].GetTensorDataAsSpan<float>().ToArray()));

        string mapping = File.ReadLines("/proc/self/maps").First(line => line.Contains("libonnxruntime.so", StringComparison.Ordinal));
        Console.WriteLine($"from the bundle: {mapping.Contains(bundle.Directory, StringComparison.Ordinal)}");
    }

    // y = x * x on three floats, as a ModelProto. The numbers are those of the fields in onnx.proto.
    private static byte[] SquaringModel()
    {
        byte[] shape = Field(2, Field(1, Number(1, 3)));
        byte[] floats = Field(2, Field(1, [.. Number(1, 1), .. shape]));
        byte[] node = Field(1, [.. Text(1, "x"), .. Text(1, "x"), .. Text(2, "y"), .. Text(4, "Mul")]);
        byte[] input = Field(11, [.. Text(1, "x"), .. floats]);
        byte[] output = Field(12, [.. Text(1, "y"), .. floats]);
        byte[] graph = Field(7, [.. node, .. Text(2, "square"), .. input, .. output]);
        byte[] irVersion = Number(1, 8);
        byte[] opset = Field(8, Number(2, 13));
        return [.. irVersion, .. graph, .. opset];
    }

    // Every tag, length and value here is under 128, so that each is one byte.
    private static byte[] Number(int field, byte value) => [(byte)(field << 3), value];

    private static byte[] Field(int field, byte[] bytes) => [(byte)((field << 3) | 2), (byte)bytes.Length, .. bytes];

    private static byte[] Text(int field, string text) => Field(field, Encoding.UTF8.GetBytes(text));
}
