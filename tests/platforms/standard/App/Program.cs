using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using NativeBundle;

namespace App
{
    /// <summary>Calls the wrapper, with the public key in the file that is given.</summary>
    internal static class Program
    {
        private static int Main(string[] args)
        {
            try
            {
                Console.WriteLine("value " + Wrapper.Chain.Value());
                Console.WriteLine("package " + Number());
                Console.WriteLine("text " + Wrapper.Chain.Text(File.ReadAllText(args[0])));
                Console.WriteLine("mapped " + File.ReadLines("/proc/self/maps").First(line => line.Contains("libtop")).Split(' ').Last());
                return 0;
            }
            catch (DllNotFoundException error)
            {
                Console.WriteLine($"{(error as BundleException)?.Code} {error.Message}");
                return 1;
            }
        }

        [DllImport("number", EntryPoint = "number", CallingConvention = CallingConvention.Cdecl)]
        private static extern int Number();
    }
}
