using System.Diagnostics.CodeAnalysis;
using System.Runtime.InteropServices;

namespace Library;

public static class Numbers
{
    // Public, so that it can be bound before any other code of this assembly has run.
    [SuppressMessage("Interoperability", "CA1401", Justification = "See the comment.")]
    [DllImport("library", EntryPoint = "number")]
    public static extern int Number();
}
