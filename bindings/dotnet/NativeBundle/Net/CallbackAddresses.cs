global using CallbackAttribute = System.Runtime.InteropServices.UnmanagedCallersOnlyAttribute;

// With no marshalling to do, the JIT needs no stub for a native call, and ReadyToRun can compile it.
[assembly: System.Runtime.CompilerServices.DisableRuntimeMarshalling]

// A library compiled against the .NET Standard build refers to that build's IsExternalInit wherever it uses an init
// accessor. This forwards those references to .NET's own type.
[assembly: System.Runtime.CompilerServices.TypeForwardedTo(typeof(System.Runtime.CompilerServices.IsExternalInit))]

namespace NativeBundle.Interop;

/// <summary>The addresses of the core's callbacks. Standard/CallbackAddresses.cs does the same with delegates.</summary>
internal static unsafe class CallbackAddresses
{
    public static nint Log => (nint)(delegate* unmanaged[Cdecl]<nint, BundleLogLevel, nint, void>)&Callbacks.Log;

    public static nint GetVariable => (nint)(delegate* unmanaged[Cdecl]<nint, nint, nint>)&Callbacks.GetVariable;

    public static nint SetVariable => (nint)(delegate* unmanaged[Cdecl]<nint, nint, nint, void>)&Callbacks.SetVariable;

    public static nint Open => (nint)(delegate* unmanaged[Cdecl]<nint, nint, int>)&Callbacks.Open;

    public static nint Read => (nint)(delegate* unmanaged[Cdecl]<nint, byte*, nuint, long>)&Callbacks.Read;

    public static nint Explain => (nint)(delegate* unmanaged[Cdecl]<nint, nint>)&Callbacks.Explain;

    public static nint Finish => (nint)(delegate* unmanaged[Cdecl]<nint, void>)&Callbacks.Finish;
}
