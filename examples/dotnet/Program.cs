using System.Runtime.InteropServices;
using NativeBundle;

internal static class Program
{
    [DllImport("calc", EntryPoint = "add")]
    private static extern int Add(int a, int b);

    private static void Main()
    {
        Console.WriteLine($"2 + 3 = {Add(2, 3)}");

        // The call above needed none of this. It shows where the libraries are.
        Bundle bundle = Bundle.Open(typeof(Program).Assembly, "calc");
        Console.WriteLine($"directory: {bundle.Directory}");
        foreach (BundleFile file in bundle.Files)
        {
            Console.WriteLine($"  {file.Name}");
        }
    }
}
