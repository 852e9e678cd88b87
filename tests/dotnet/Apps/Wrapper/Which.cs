using System.Runtime.InteropServices;

namespace Wrapper;

public static class Which
{
    public static int Copy() => Number();

    [DllImport("which", EntryPoint = "number")]
    private static extern int Number();
}
