using System.Reflection;
using System.Runtime.InteropServices;
using NativeBundle;

namespace Host;

internal static class Program
{
    private static readonly Assembly Self = typeof(Program).Assembly;

    [DllImport("Core.Binding-2.6.dll", EntryPoint = "binding_answer")]
    private static extern int Answer();

    [DllImport("renamed", EntryPoint = "abs")]
    private static extern int Abs(int value);

    [DllImport("which", EntryPoint = "number")]
    private static extern int Which();

    private static void Main(string[] args)
    {
        switch (args)
        {
            case ["own-resolver"]:
                NativeLibrary.SetDllImportResolver(Self, Resolve);
                Console.WriteLine($"{Answer()} {Abs(-7)}");
                break;
            case ["attach-after-own-resolver"]:
                NativeLibrary.SetDllImportResolver(Self, (name, _, _) => name == "renamed" ? NativeLibrary.GetMainProgramHandle() : 0);
                AttachAndCall(() => Bundle.Open(Self, "which").Attach(Self));
                break;
            case ["attach-all"]:
                Bundle.Open(Self, "which").Attach();
                PrintWhich();
                break;
            case ["late-refusal"]:
                Bundle.Open(Self, "which");
                AttachAndCall(() => Bundle.Open(Self, "which", new BundleOptions { RefuseSystemCopies = true }));
                break;
            case ["as-item"]:
                Bundle.AttachEmbedded(Self, "which", fallback: false);
                PrintWhich();
                break;
            case ["resolver-after-item"]:
                Bundle.AttachEmbedded(Self, "which", fallback: false);
                NativeLibrary.SetDllImportResolver(Self, (name, _, _) => name == "renamed" ? NativeLibrary.GetMainProgramHandle() : 0);
                Console.WriteLine($"{Which()} {Abs(-7)}");
                break;
            case ["late-options", .. string[] variant]:
                Bundle.AttachEmbedded(Self, "which", fallback: false);
                Console.WriteLine(Bundle.Open(Self, "which", new BundleOptions { Variant = variant.FirstOrDefault() }).Cached);
                break;
            case ["attach-two", string second]:
                Bundle.Open(Self, "which").Attach(Self);
                Bundle.OpenFile(second).Attach(Self);
                PrintWhich();
                break;
            case ["variables", string file]:
                Variables.Run(file);
                break;
            case ["attach-file", string file]:
                using (Bundle bundle = Bundle.OpenFile(file))
                {
                    bundle.Attach(Self);
                }
                GC.Collect();
                GC.WaitForPendingFinalizers();
                Console.WriteLine(Answer());
                break;
            case ["plugin", string plugin, .. string[] flags]:
                Plugins.Run(plugin, flags);
                break;
            default:
                throw new ArgumentException(string.Join(' ', args));
        }
    }

    private static nint Resolve(string name, Assembly assembly, DllImportSearchPath? searchPath)
    {
        if (Bundle.Open(assembly, "binding").TryResolve(name, out nint handle))
        {
            return handle;
        }
        return name == "renamed" ? NativeLibrary.GetMainProgramHandle() : 0;
    }

    private static void PrintWhich()
    {
        try
        {
            Console.WriteLine(Which());
        }
        catch (BundleException error)
        {
            Console.WriteLine(error.Code);
        }
    }

    private static void AttachAndCall(Action attach)
    {
        try
        {
            attach();
            Console.WriteLine($"{Which()} {Abs(-7)}");
        }
        catch (BundleException error)
        {
            Console.WriteLine($"{error.Code}: {error.Message}");
        }
    }
}
