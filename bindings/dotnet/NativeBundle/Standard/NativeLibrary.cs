using System;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text;
using NativeBundle.Bootstrap;

namespace NativeBundle;

/// <summary>Implements the members of .NET's NativeLibrary that the shim uses, since .NET Standard lacks that class.</summary>
internal static class NativeLibrary
{
    public static nint Load(string path) => Load(path, null, DllImportSearchPath.LegacyBehavior);

    public static nint Load(string path, Assembly? asker, DllImportSearchPath search)
    {
        if (OperatingSystem.IsWindows())
        {
            nint module = LoadLibraryExW(path, 0, (int)search);
            return module != 0 ? module : throw new DllNotFoundException(new System.ComponentModel.Win32Exception().Message);
        }
        nint handle = Libc.OpenLibrary(path, Libc.Lazy, out string? error);
        return handle != 0 ? handle : throw new DllNotFoundException(error);
    }

    public static bool TryLoad(string path, out nint handle) =>
        (handle = OperatingSystem.IsWindows() ? LoadLibraryExW(path, 0, 0) : Libc.OpenLibrary(path, Libc.Lazy, out _)) != 0;

    public static void Free(nint handle) => _ = OperatingSystem.IsWindows() ? FreeLibrary(handle) : Libc.Call("dlclose", handle);

    /// <summary>Returns RTLD_DEFAULT, with which dlsym searches the global scope. POSIX only.</summary>
    public static nint GetMainProgramHandle() => OperatingSystem.IsMacOS() ? -2 : 0;

    public static bool TryGetExport(nint handle, string name, out nint address)
    {
        byte[] utf8 = Encoding.UTF8.GetBytes(name + "\0");
        address = OperatingSystem.IsWindows() ? GetProcAddress(handle, utf8)
            : OperatingSystem.IsMacOS() ? FindOnMacOS(handle, utf8)
            : FindOnLinux(handle, utf8);
        return address != 0;
    }

    public static nint GetExport(nint handle, string name) =>
        TryGetExport(handle, name, out nint address) ? address : throw new EntryPointNotFoundException(name);

    [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
    private static extern nint LoadLibraryExW(string path, nint file, int flags);

    [DllImport("kernel32.dll")]
    private static extern nint GetProcAddress(nint module, byte[] name);

    [DllImport("kernel32.dll")]
    private static extern int FreeLibrary(nint module);

    [DllImport("libdl.so.2", EntryPoint = "dlsym")] // musl accepts this name too
    private static extern nint FindOnLinux(nint handle, byte[] name);

    [DllImport("/usr/lib/libSystem.B.dylib", EntryPoint = "dlsym")]
    private static extern nint FindOnMacOS(nint handle, byte[] name);
}

/// <summary>Allocates from the C library's heap, so that native code can free the memory.</summary>
internal static unsafe class NativeMemory
{
    private static readonly nint C = OperatingSystem.IsWindows() ? NativeLibrary.Load("ucrtbase.dll", null, DllImportSearchPath.System32) : NativeLibrary.GetMainProgramHandle();
    private static readonly nint Calloc = NativeLibrary.GetExport(C, "calloc");
    private static readonly nint Release = NativeLibrary.GetExport(C, "free");

    public static void* AllocZeroed(nuint size)
    {
        void* memory = ((delegate* unmanaged[Cdecl]<nuint, nuint, void*>)Calloc)(size, 1);
        return memory != null ? memory : throw new InsufficientMemoryException();
    }

    public static void Free(void* memory) => ((delegate* unmanaged[Cdecl]<void*, void>)Release)(memory);
}
