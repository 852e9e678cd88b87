using System.Runtime.InteropServices;
using NativeBundle;
using Wrapper;

internal static class Program
{
    [DllImport("Core.Binding-2.6.dll", EntryPoint = "binding_answer")]
    private static extern int Answer();

    private static void Main(string[] args)
    {
        // Merely referencing a native package must leave this assembly's resolver free.
        NativeLibrary.SetDllImportResolver(typeof(Program).Assembly, (_, _, _) => 0);
        if (args is ["attach"])
        {
            Bundle.Open(typeof(Program).Assembly, "which.native").Attach(typeof(Which).Assembly);
        }
        Console.WriteLine($"direct {Answer()}");
        Console.WriteLine($"indirect {Which.Copy()}");
        Console.WriteLine($"resources in the wrapper {typeof(Which).Assembly.GetManifestResourceNames().Length}");
    }
}
