using System.Runtime.InteropServices;

namespace Picky;

public static class Native
{
    public static string Numbers()
    {
        NativeLibrary.SetDllImportResolver(
            typeof(Native).Assembly,
            (name, assembly, path) => name == "renamed" ? NativeLibrary.Load("which", assembly, path) : 0);
        return $"{Renamed()} {Direct()}";
    }

    [DllImport("renamed", EntryPoint = "number")]
    private static extern int Renamed();

    [DllImport("which", EntryPoint = "number")]
    private static extern int Direct();
}
