using System.Runtime.InteropServices;
using System.Text;
using Microsoft.Win32.SafeHandles;

// Prints ONNX Runtime's version, and waits while the harness looks at this process.
internal static unsafe class Program
{
    private static void Main()
    {
        string version = Marshal.PtrToStringUTF8(OrtGetApiBase()->GetVersionString())!;

        // Console's first write loads several assemblies, which would count as time to the first call.
        using var output = new FileStream(new SafeFileHandle(1, ownsHandle: false), FileAccess.Write, 0);
        output.Write(Encoding.UTF8.GetBytes(version + "\n"));
        using var input = new FileStream(new SafeFileHandle(0, ownsHandle: false), FileAccess.Read, 0);
        input.ReadByte();
    }

    [DllImport("onnxruntime")]
    private static extern ApiBase* OrtGetApiBase();

    [StructLayout(LayoutKind.Sequential)]
    private readonly struct ApiBase
    {
        public readonly nint GetApi;
        public readonly delegate* unmanaged<nint> GetVersionString;
    }
}
