using System.Diagnostics;
using System.Runtime.InteropServices;
using NativeBundle;

namespace Host;

/// <summary>Prints variables as .NET, C and a child process each see them.</summary>
internal static class Variables
{
    public static void Run(string file)
    {
        Print("FROM_ITEM");
        Environment.SetEnvironmentVariable("MINE", "the program's");
        using (Bundle.OpenFile(file))
        {
            Print("MINE");
            Print("THEIRS");
        }
        Print("MINE");
        Print("THEIRS");
    }

    private static void Print(string name)
    {
        using Process child = Process.Start(new ProcessStartInfo("printenv", name) { RedirectStandardOutput = true })!;
        string? native = Marshal.PtrToStringUTF8(Getenv(System.Text.Encoding.UTF8.GetBytes(name + '\0')));
        Console.WriteLine($"{name}: {Environment.GetEnvironmentVariable(name)}|{native}|{child.StandardOutput.ReadLine()}");
    }

    [DllImport("libc", EntryPoint = "getenv")]
    private static extern nint Getenv(byte[] name);
}
