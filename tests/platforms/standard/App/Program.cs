using System;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using NativeBundle;

namespace App
{
    /// <summary>Calls the wrapper, with the public key in the file that is given. A second argument has it attach again.</summary>
    internal static class Program
    {
        private static int Main(string[] args)
        {
            if (args.Length > 1)
            {
                var options = new BundleOptions { Variant = "" };
                Bundle.Open(typeof(Wrapper.Chain).Assembly, "chain", options).Attach(typeof(Wrapper.Chain).Assembly);
            }
            return Call(args);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static int Call(string[] args)
        {
            try
            {
                Console.WriteLine("gpu " + Wrapper.Chain.GpuValue());
            }
            catch (DllNotFoundException error)
            {
                Console.WriteLine("gpu failed: " + error.Message);
            }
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
