using System;
using System.IO;
using System.Reflection;

namespace NativeBundle.Sources;

/// <summary>
/// Reads a bundle from an assembly's resources. The NativeBundle item embeds each file of the bundle as a resource.
/// Resources are already mapped into memory, so reading one takes a single copy into the core's buffer.
/// </summary>
internal sealed class ResourceSource(Assembly assembly, string[] resources)
    : Source("the assembly " + assembly.ManifestModule.ScopeName, resources)
{
    /// <summary>Finds a bundle's files among the resources, or else a whole .nbundle file that is an EmbeddedResource.</summary>
    public static Source Of(Assembly assembly, string bundle)
    {
        string[] resources = assembly.GetManifestResourceNames();
        string entries = Prefix + bundle + "/";
        string? zip = null;
        foreach (string resource in resources)
        {
            if (resource.StartsWith(entries, StringComparison.Ordinal))
            {
                return new ResourceSource(assembly, resources);
            }
            // MSBuild puts the root namespace and the folders before a resource's file name.
            if (("." + resource).EndsWith("." + bundle + ".nbundle", StringComparison.OrdinalIgnoreCase))
            {
                zip = resource;
            }
        }
        return zip is null
            ? new ResourceSource(assembly, resources)
            : ZipSource.Of("the resource " + zip, () => assembly.GetManifestResourceStream(zip)!);
    }

    public override Stream? Open(string entry) => assembly.GetManifestResourceStream(entry);
}
