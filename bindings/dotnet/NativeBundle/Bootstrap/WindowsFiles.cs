using System;
using System.IO;
using System.Runtime.Versioning;
using System.Security.AccessControl;
using System.Security.Principal;
using Microsoft.Win32.SafeHandles;

namespace NativeBundle.Bootstrap;

/// <summary><see cref="Files"/> on Windows.</summary>
[SupportedOSPlatform("windows")]
internal static class WindowsFiles
{
    private const string LocalSystem = "S-1-5-18";
    private const string Administrators = "S-1-5-32-544";
    private const string TrustedInstaller = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464";
    private const string OwnerRights = "S-1-3-4"; // whoever the owner is, which is checked first

    private const FileSystemRights GenericAllOrWrite = (FileSystemRights)0x50000000;

    private const FileSystemRights Changing = GenericAllOrWrite
        | FileSystemRights.WriteData | FileSystemRights.AppendData
        | FileSystemRights.Delete | FileSystemRights.DeleteSubdirectoriesAndFiles
        | FileSystemRights.ChangePermissions | FileSystemRights.TakeOwnership;

    private static readonly SecurityIdentifier User = CurrentUser();

    public static bool MakeDirectory(string path, bool readableByAll)
    {
        // Create would accept a directory that is there, and make missing parents.
        var directory = new DirectoryInfo(path);
        if (Path.Exists(path))
        {
            return false;
        }
        if (directory.Parent?.Exists != true)
        {
            throw new DirectoryNotFoundException("not a directory");
        }

        // The user has full access (FA), by a protected list (P) that what is inside inherits (OICI).
        // Everyone (WD) may get to read and execute (FRFX).
        var security = new DirectorySecurity();
        security.SetSecurityDescriptorSddlForm(
            "D:P(A;OICI;FA;;;" + User.Value + (readableByAll ? ")(A;OICI;FRFX;;;WD)" : ")"), AccessControlSections.Access);
        directory.Create(security);
        return true;
    }

    public static IDisposable? TryHold(string directory)
    {
        SafeFileHandle? hold = null;
        try
        {
            // A sweep leaves a directory alone while this file cannot be deleted.
            hold = File.OpenHandle(
                Path.Join(directory, "bootstrap.lock"), FileMode.CreateNew, FileAccess.Write, FileShare.None, FileOptions.DeleteOnClose);
            if (WhyUnsafe(directory) is null)
            {
                return hold;
            }
        }
        catch (Exception error) when (error is DirectoryNotFoundException or UnauthorizedAccessException)
        {
            // A directory whose deletion is pending denies access.
        }
        hold?.Dispose();
        return null;
    }

    public static string? WhyUnsafe(string path)
    {
        if (!Path.Exists(path))
        {
            return null;
        }
        if ((File.GetAttributes(path) & FileAttributes.ReparsePoint) != 0)
        {
            return Files.IsLink;
        }
        const AccessControlSections Sections = AccessControlSections.Owner | AccessControlSections.Access;
        FileSystemSecurity security = Directory.Exists(path)
            ? new DirectorySecurity(path, Sections)
            : new FileSecurity(path, Sections);
        if (!IsTrusted(security.GetOwner(typeof(SecurityIdentifier))))
        {
            return Files.OwnedByAnother;
        }
        foreach (FileSystemAccessRule rule in security.GetAccessRules(true, true, typeof(SecurityIdentifier)))
        {
            if (rule.AccessControlType == AccessControlType.Allow
                && (rule.PropagationFlags & PropagationFlags.InheritOnly) == 0
                && (rule.FileSystemRights & Changing) != 0
                && !IsTrusted(rule.IdentityReference))
            {
                return Files.WritableByOthers;
            }
        }
        return null;
    }

    private static bool IsTrusted(IdentityReference? identity) =>
        identity == User || identity?.Value is LocalSystem or Administrators or TrustedInstaller or OwnerRights;

    private static SecurityIdentifier CurrentUser()
    {
        using var identity = WindowsIdentity.GetCurrent();
        return identity.User!;
    }
}
