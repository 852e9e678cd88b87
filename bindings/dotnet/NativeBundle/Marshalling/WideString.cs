using System;
using System.Runtime.InteropServices;
using System.Text;

namespace NativeBundle;

/// <summary>Text as <c>wchar_t</c>: UTF-16 on Windows, and UTF-32 everywhere else.</summary>
internal static unsafe class WideString
{
    /// <summary>A NUL-terminated copy, from the C library's <c>malloc</c>.</summary>
    public static nint Allocate(string? text)
    {
        if (text is null)
        {
            return 0;
        }
        if (OperatingSystem.IsWindows())
        {
            // No encoder: a Windows file name may hold half a surrogate pair.
            void* units = NativeMemory.AllocZeroed((nuint)text.Length + 1, sizeof(char));
            text.CopyTo(new Span<char>(units, text.Length));
            return (nint)units;
        }
        int size = Encoding.UTF32.GetByteCount(text);
        void* bytes = NativeMemory.AllocZeroed((nuint)size + sizeof(uint));
        Encoding.UTF32.GetBytes(text, new Span<byte>(bytes, size));
        return (nint)bytes;
    }

    public static string? Read(nint text)
    {
        if (text == 0 || OperatingSystem.IsWindows())
        {
            return Marshal.PtrToStringUni(text);
        }
        int length = 0;
        while (((uint*)text)[length] != 0)
        {
            length++;
        }
        return Encoding.UTF32.GetString((byte*)text, checked(length * sizeof(uint)));
    }

    public static void Free(nint text) => NativeMemory.Free((void*)text);
}
