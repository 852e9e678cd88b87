using System.Runtime.InteropServices;

namespace Chain;

public static class Top
{
    public static int Value => TopValue();

    [DllImport("top", EntryPoint = "top_value")]
    private static extern int TopValue();
}
