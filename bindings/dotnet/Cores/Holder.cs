using System.ComponentModel;

namespace NativeBundle.Cores;

/// <summary>Leads the shim to this assembly, whose resources are the cores.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public static class Holder
{
}
