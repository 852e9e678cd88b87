using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using NativeBundle.Bootstrap;

namespace NativeBundle.Interop;

/// <summary>
/// Lets the core keep .NET's environment in step with the process's. On Unix .NET has a copy of its
/// own, which is also what its child processes get. No exception may leave a callback.
/// </summary>
internal static class HostEnvironment
{
    // The last answer. The core asks under a lock, and copies each answer at once.
    private static nint s_answer;

    [Callback(CallConvs = [typeof(CallConvCdecl)])]
    public static nint Get(nint user, nint name)
    {
        Marshal.FreeCoTaskMem(s_answer);
        s_answer = 0;
        try
        {
            if (OperatingSystem.IsWindows() || !Libc.IsSetUserId())
            {
                s_answer = Marshal.StringToCoTaskMemUTF8(Environment.GetEnvironmentVariable(Marshal.PtrToStringUTF8(name)!));
            }
        }
        catch (OutOfMemoryException)
        {
            // The core goes by the process's own environment.
        }
        return s_answer;
    }

    [Callback(CallConvs = [typeof(CallConvCdecl)])]
    public static void Set(nint user, nint name, nint value)
    {
        try
        {
            Environment.SetEnvironmentVariable(Marshal.PtrToStringUTF8(name)!, Marshal.PtrToStringUTF8(value));
        }
        catch (Exception error) when (error is ArgumentException or OutOfMemoryException)
        {
            // Only Windows has limits, and there the core has already set the one environment.
        }
    }
}
