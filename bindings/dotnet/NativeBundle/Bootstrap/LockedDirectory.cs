using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Runtime.Versioning;
using System.Security.AccessControl;
using System.Security.Principal;

namespace NativeBundle.Bootstrap;

/// <summary>
/// The private directory that <see cref="CoreLoader"/> writes the core into. Other processes sweep the temp root, which
/// means that they remove every unlocked directory of NativeBundle's. So this one is locked until it is disposed.
/// </summary>
internal sealed class LockedDirectory : IDisposable
{
    public readonly string FilePath;

    private FileStream? _lockFile;
    private int _descriptor = -1;

    public LockedDirectory(string root, string fileName)
    {
        // Another process's sweep can remove the directory before it is locked, so this may take several attempts.
        for (int attempt = 0; attempt < 32; attempt++)
        {
            string path = Path.Combine(root, "nativebundle-" + Guid.NewGuid().ToString("N"));
            FilePath = Path.Combine(path, fileName);
            if (OperatingSystem.IsWindows() ? CreateOnWindows(path) : CreateOnPosix(path))
            {
                return;
            }
            Dispose();
        }
        throw new IOException("a directory that is made there vanishes, or belongs to someone else");
    }

    /// <summary>Whether the core has been loaded. Windows cannot delete a loaded DLL, so Dispose then leaves it for a sweep.</summary>
    public bool FileIsLoaded { get; set; }

    public void Dispose()
    {
        _lockFile?.Dispose();
        if (_descriptor >= 0)
        {
            Libc.Call("close", _descriptor);
            _descriptor = -1;
        }
        if (OperatingSystem.IsWindows() && FileIsLoaded)
        {
            return;
        }
        try
        {
            File.Delete(FilePath);
            Directory.Delete(Path.GetDirectoryName(FilePath)!);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            // Another process's sweep has already removed it.
        }
    }

    private bool CreateOnPosix(string path)
    {
        const int OwnerOnly = 0x1C0, SharedAndNonBlocking = 1 | 4, NoSuchFile = 2; // 0700, LOCK_SH | LOCK_NB, ENOENT
        int wouldBlock = OperatingSystem.IsMacOS() ? 35 : 11;
        Libc.Checked(Libc.Try("mkdir", path, OwnerOnly));
        Libc.Try("chmod", path, OwnerOnly); // the umask may have cleared some of the bits
        int descriptor = Libc.OpenToRead(path);
        if (descriptor == -NoSuchFile)
        {
            return false;
        }
        _descriptor = Libc.Checked(descriptor);
        // Any failure but EWOULDBLOCK means that the file system has no locks, and then no process sweeps it.
        bool isBeingSwept = Libc.Try("flock", descriptor, SharedAndNonBlocking) == -wouldBlock;
        return !isBeingSwept && Libc.IsSafeFromOtherUsers(path);
    }

    [SupportedOSPlatform("windows")]
    private bool CreateOnWindows(string path)
    {
        // This descriptor makes the user the owner, even in an elevated process, and gives no other user access to the
        // directory or its files. A process in an AppContainer also needs an entry for its package SID.
        using var identity = WindowsIdentity.GetCurrent();
        string packageEntry = AppContainerOf(identity) is SecurityIdentifier package ? $"(A;OICI;FA;;;{package})" : "";
        var security = new DirectorySecurity();
        security.SetSecurityDescriptorSddlForm(
            $"O:{identity.User}D:P(A;OICI;FA;;;{identity.User}){packageEntry}", AccessControlSections.Owner | AccessControlSections.Access);
        var directory = new DirectoryInfo(path);
        if (!directory.Parent!.Exists)
        {
            throw new DirectoryNotFoundException(); // Create would otherwise create the missing temp root too
        }
        directory.Create(security);
        try
        {
            // A sweep leaves a directory alone while this file cannot be deleted.
            _lockFile = new FileStream(Path.Combine(path, "bootstrap.lock"), FileMode.CreateNew, FileAccess.Write, FileShare.None, 1, FileOptions.DeleteOnClose);
            return directory.GetAccessControl(AccessControlSections.Owner).GetOwner(typeof(SecurityIdentifier)) is SecurityIdentifier owner
                && (owner == identity.User || owner.IsWellKnown(WellKnownSidType.BuiltinAdministratorsSid));
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException or NotSupportedException or InvalidOperationException)
        {
            // A sweep has deleted the directory or is about to, or the file system does not record owners.
            return false;
        }
    }

    /// <summary>Returns the package SID in a token, or null outside an AppContainer.</summary>
    [SupportedOSPlatform("windows")]
    private static unsafe SecurityIdentifier? AppContainerOf(WindowsIdentity identity)
    {
        const int TokenAppContainerSid = 31, Capacity = 32;
        nint advapi = NativeLibrary.Load("advapi32.dll", typeof(LockedDirectory).Assembly, DllImportSearchPath.System32);
        var query = (delegate* unmanaged[Stdcall]<nint, int, nint*, int, int*, int>)NativeLibrary.GetExport(advapi, "GetTokenInformation");
        nint* answer = stackalloc nint[Capacity]; // receives a pointer to the SID, followed by the SID itself
        int size;
        return query(identity.Token, TokenAppContainerSid, answer, Capacity * sizeof(nint), &size) != 0 && answer[0] != 0
            ? new SecurityIdentifier(answer[0])
            : null;
    }
}
