using System.Runtime.InteropServices;
using NativeBundle.Interop;

namespace NativeBundle;

/// <summary>A variant that was preferred, but not used.</summary>
public sealed class PassedOver
{
    internal unsafe PassedOver(NativePassedOver* passedOver)
    {
        Variant = Marshal.PtrToStringUTF8(passedOver->Variant)!;
        Reason = Marshal.PtrToStringUTF8(passedOver->Reason)!;
    }

    /// <summary>The variant's name.</summary>
    public string Variant { get; }

    /// <summary>What this host lacks for it.</summary>
    public string Reason { get; }
}
