using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace NativeBundle
{
    /// <summary>The members of .NET that the shim uses, and that .NET Standard 2.0 lacks.</summary>
    internal static unsafe class Polyfills
    {
        extension(OperatingSystem)
        {
            public static bool IsWindows() => RuntimeInformation.IsOSPlatform(OSPlatform.Windows);

            public static bool IsLinux() => RuntimeInformation.IsOSPlatform(OSPlatform.Linux);

            public static bool IsMacOS() => RuntimeInformation.IsOSPlatform(OSPlatform.OSX);
        }

        extension(ArgumentException)
        {
            public static void ThrowIfNull(object? value, [CallerArgumentExpression(nameof(value))] string? name = null) =>
                _ = value ?? throw new ArgumentNullException(name);

            public static void ThrowIfNullOrEmpty(string? value, [CallerArgumentExpression(nameof(value))] string? name = null) =>
                _ = (value ?? throw new ArgumentNullException(name)).Length != 0 ? value : throw new ArgumentException("It is empty.", name);
        }

        extension(ObjectDisposedException)
        {
            public static void ThrowIf(bool disposed, object instance) =>
                _ = disposed ? throw new ObjectDisposedException(instance.GetType().FullName) : instance;
        }

        extension(Marshal)
        {
            public static string? PtrToStringUTF8(nint text)
            {
                int length = 0;
                while (text != 0 && ((byte*)text)[length] != 0)
                {
                    length++;
                }
                return text == 0 ? null : Encoding.UTF8.GetString((byte*)text, length);
            }

            public static nint StringToCoTaskMemUTF8(string? text)
            {
                if (text is null)
                {
                    return 0;
                }
                byte[] bytes = Encoding.UTF8.GetBytes(text + "\0");
                nint copy = Marshal.AllocCoTaskMem(bytes.Length);
                Marshal.Copy(bytes, 0, copy, bytes.Length);
                return copy;
            }
        }

        extension(Path)
        {
            public static string TrimEndingDirectorySeparator(string path) =>
                path == Path.GetPathRoot(path) ? path : path.TrimEnd(Path.DirectorySeparatorChar, '/');
        }

        public static bool Contains(this string text, char letter) => text.IndexOf(letter) >= 0;

        public static int Read(this Stream stream, byte* buffer, int capacity)
        {
            byte[] bytes = t_buffer ??= new byte[1 << 16];
            int size = stream.Read(bytes, 0, Math.Min(capacity, bytes.Length));
            Marshal.Copy(bytes, 0, (nint)buffer, size);
            return size;
        }

        [ThreadStatic]
        private static byte[]? t_buffer;
    }
}

namespace System.Runtime.CompilerServices
{
    internal static class IsExternalInit;

    [AttributeUsage(AttributeTargets.Parameter)]
    internal sealed class CallerArgumentExpressionAttribute(string parameterName) : Attribute
    {
        public string ParameterName => parameterName;
    }
}

namespace System.Runtime.Versioning
{
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class SupportedOSPlatformAttribute(string platformName) : Attribute
    {
        public string PlatformName => platformName;
    }
}
