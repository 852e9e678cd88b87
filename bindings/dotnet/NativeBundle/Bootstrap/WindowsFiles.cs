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

    private const AccessControlSections OwnerAndAccess = AccessControlSections.Owner | AccessControlSections.Access;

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

        var security = new DirectorySecurity();
        security.SetSecurityDescriptorSddlForm(Descriptor("OICI", readableByAll), OwnerAndAccess);
        directory.Create(security);
        return true;
    }

    /// <summary>A file keeps the access list of the private directory that it was made in, wherever it moves.</summary>
    public static void LetEveryoneRead(string file)
    {
        var security = new FileSecurity();
        security.SetSecurityDescriptorSddlForm(Descriptor("", readableByAll: true), AccessControlSections.Access);
        new FileInfo(file).SetAccessControl(security);
    }

    public static IDisposable? TryHold(string directory)
    {
        SafeFileHandle? hold = null;
        bool held = false;
        try
        {
            // A sweep leaves a directory alone while this file cannot be deleted.
            hold = File.OpenHandle(
                Path.Join(directory, "bootstrap.lock"), FileMode.CreateNew, FileAccess.Write, FileShare.None, FileOptions.DeleteOnClose);
            held = WhyUnsafe(directory) is null;
        }
        catch (Exception error) when (error is DirectoryNotFoundException or UnauthorizedAccessException)
        {
            // A directory whose deletion is pending denies access.
        }
        finally
        {
            if (!held)
            {
                hold?.Dispose();
            }
        }
        return held ? hold : null;
    }

    public static string? WhyUnsafe(string path)
    {
        if (!Path.Exists(path))
        {
            return null;
        }
        // Deduplicated and cloud files are reparse points too, but stand for no other name.
        if ((File.GetAttributes(path) & FileAttributes.ReparsePoint) != 0 && new FileInfo(path).LinkTarget is not null)
        {
            return Files.IsLink;
        }
        FileSystemSecurity security = SecurityOf(path);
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

    // The user owns it, even when elevated, and has full access (FA) by a protected list (P), which
    // what is inside may inherit (OICI). Everyone (WD) may get to read and execute (FRFX).
    private static string Descriptor(string inheritance, bool readableByAll) =>
        "O:" + User.Value + "D:P(A;" + inheritance + ";FA;;;" + User.Value + ")"
        + (readableByAll ? "(A;" + inheritance + ";FRFX;;;WD)" : "");

    private static FileSystemSecurity SecurityOf(string path)
    {
        try
        {
            return Directory.Exists(path)
                ? new DirectorySecurity(path, OwnerAndAccess)
                : new FileSecurity(path, OwnerAndAccess);
        }
        catch (Exception error) when (error is NotSupportedException or InvalidOperationException)
        {
            throw new IOException("its file system does not say who may write there", error);
        }
    }

    private static bool IsTrusted(IdentityReference? identity) =>
        identity == User || identity?.Value is LocalSystem or Administrators or TrustedInstaller or OwnerRights;

    private static SecurityIdentifier CurrentUser()
    {
        using var identity = WindowsIdentity.GetCurrent();
        return identity.User!;
    }
}
