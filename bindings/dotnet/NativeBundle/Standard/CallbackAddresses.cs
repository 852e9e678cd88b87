using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace NativeBundle.Interop;

/// <summary>Marks the core's callbacks. In the .NET build, this name is an alias of UnmanagedCallersOnly.</summary>
[AttributeUsage(AttributeTargets.Method)]
internal sealed class CallbackAttribute : Attribute
{
    public Type[]? CallConvs { get; set; }
}

/// <summary>The addresses of the core's callbacks. Net/CallbackAddresses.cs does the same with function pointers.</summary>
internal static unsafe class CallbackAddresses
{
    // A function pointer is valid only while its delegate is alive, so this list keeps the delegates alive.
    private static readonly List<Delegate> Kept = [];

    public static readonly nint Log = Keep<LogCall>(Callbacks.Log);
    public static readonly nint GetVariable = Keep<GetCall>(Callbacks.GetVariable);
    public static readonly nint SetVariable = Keep<SetCall>(Callbacks.SetVariable);
    public static readonly nint Open = Keep<OpenCall>(Callbacks.Open);
    public static readonly nint Read = Keep<ReadCall>(Callbacks.Read);
    public static readonly nint Explain = Keep<ExplainCall>(Callbacks.Explain);
    public static readonly nint Finish = Keep<FinishCall>(Callbacks.Finish);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate void LogCall(nint user, BundleLogLevel level, nint message);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate nint GetCall(nint user, nint name);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate void SetCall(nint user, nint name, nint value);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate int OpenCall(nint user, nint name);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate long ReadCall(nint user, byte* buffer, nuint capacity);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate nint ExplainCall(nint user);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate void FinishCall(nint user);

    private static nint Keep<TCall>(TCall call)
        where TCall : Delegate
    {
        Kept.Add(call);
        return Marshal.GetFunctionPointerForDelegate(call);
    }
}
