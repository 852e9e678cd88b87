using System.Runtime.InteropServices;
using NativeBundle;

namespace Options;

internal static class Program
{
    [DllImport("which", EntryPoint = "number")]
    private static extern int Which();

    private static void Main(string[] args)
    {
        NativeLibrary.SetDllImportResolver(typeof(Uri).Assembly, (_, _, _) => 0);
        using Bundle bundle = Bundle.Open(typeof(Program).Assembly, "which", new BundleOptions { Cache = args[0] });
        Console.WriteLine($"{bundle.Cached} {Which()}");
    }
}
