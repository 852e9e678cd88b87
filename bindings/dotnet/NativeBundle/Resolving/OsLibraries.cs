namespace NativeBundle.Resolving;

/// <summary>
/// When the runtime cannot even start, or a manifest is damaged, any name could be the bundle's.
/// A program must still be able to call the OS, if only to report the failure.
/// </summary>
internal static class OsLibraries
{
    public static bool Has(string name) =>
        name.Split('.')[0].ToUpperInvariant() is (
            "C" or "LIBC" or "LIBDL" or "LIBM" or "LIBPTHREAD" or "LIBRT" or "LIBSYSTEM"
            or "ADVAPI32" or "GDI32" or "KERNEL32" or "NTDLL" or "OLE32" or "SHELL32" or "USER32");
}
