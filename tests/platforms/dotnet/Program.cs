using System.Runtime.InteropServices;
using NativeBundle;

namespace ChainApp;

/// <summary>Calls into a bundle. Given DLLs, it loads those itself instead, in order.</summary>
internal static class Program
{
    private static int Main(string[] files)
    {
        try
        {
            Load(files);
            Console.WriteLine("value " + TopValue());
            return 0;
        }
        catch (DllNotFoundException error)
        {
            Console.WriteLine(error.GetType().Name + ": " + error.Message);
            return 1;
        }
    }

    private static void Load(string[] files)
    {
        if (files is [string only] && only.EndsWith(".nbundle", StringComparison.Ordinal))
        {
            Bundle bundle = Bundle.OpenFile(only);
            bundle.Attach(typeof(Program).Assembly);
            Console.WriteLine("platform " + bundle.Platform);
            Console.WriteLine("directory " + bundle.Directory);
            return;
        }
        nint last = 0;
        foreach (string file in files)
        {
            last = NativeLibrary.Load(file);
        }
        NativeLibrary.SetDllImportResolver(typeof(Program).Assembly, (_, _, _) => last);
    }

    [DllImport("top", EntryPoint = "top_value")]
    private static extern int TopValue();
}
