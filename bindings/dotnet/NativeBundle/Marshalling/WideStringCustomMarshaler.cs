using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace NativeBundle;

/// <summary>Marshals a string as <c>wchar_t*</c> for <c>DllImport</c>, on every platform.</summary>
/// <remarks>
/// An argument is valid during the call. A result is copied and stays the library's, unless
/// <c>MarshalCookie</c> is <see cref="Owned"/>. A string that a callback returns to native code needs
/// that cookie too, and native code then frees it.
/// </remarks>
public sealed class WideStringCustomMarshaler : ICustomMarshaler
{
    /// <summary>
    /// The cookie for a result that its receiver owns, and frees with the C library's <c>free</c>.
    /// </summary>
    public const string Owned = "owned";

    // .NET cleans up arguments and results by the same call, so we must remember which strings are
    // ours. A function may even return its argument, which is then cleaned up twice.
    [ThreadStatic]
    private static HashSet<nint>? t_arguments;

    private readonly bool _owned;

    private WideStringCustomMarshaler(bool owned) => _owned = owned;

    /// <summary>Called by .NET.</summary>
    /// <param name="cookie">Empty, or <see cref="Owned"/>.</param>
    public static ICustomMarshaler GetInstance(string? cookie) => cookie switch
    {
        null or "" => new WideStringCustomMarshaler(owned: false),
        Owned => new WideStringCustomMarshaler(owned: true),
        _ => throw new ArgumentException($"MarshalCookie must be empty or \"{Owned}\", not \"{cookie}\".", nameof(cookie)),
    };

    nint ICustomMarshaler.MarshalManagedToNative(object ManagedObj)
    {
        if (ManagedObj is not (null or string))
        {
            throw new MarshalDirectiveException(
                $"{nameof(WideStringCustomMarshaler)} marshals strings, not {ManagedObj.GetType()}.");
        }
        nint copy = WideString.Allocate((string?)ManagedObj);
        if (!_owned && copy != 0)
        {
            (t_arguments ??= []).Add(copy);
        }
        return copy;
    }

    object ICustomMarshaler.MarshalNativeToManaged(nint pNativeData) => WideString.Read(pNativeData)!;

    void ICustomMarshaler.CleanUpNativeData(nint pNativeData)
    {
        if (_owned || t_arguments?.Remove(pNativeData) == true)
        {
            WideString.Free(pNativeData);
        }
    }

    void ICustomMarshaler.CleanUpManagedData(object ManagedObj)
    {
    }

    int ICustomMarshaler.GetNativeDataSize() => -1;
}
