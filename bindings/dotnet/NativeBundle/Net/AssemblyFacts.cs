using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Runtime.CompilerServices;

namespace NativeBundle.Resolving;

/// <summary>What an assembly's metadata says about how it finds native libraries.</summary>
internal static unsafe class AssemblyFacts
{
    /// <summary>Whether its code calls SetDllImportResolver, which throws if we were there first.</summary>
    public static bool MaySetResolver(Assembly assembly) =>
        assembly.TryGetRawMetadata(out byte* metadata, out int size)
            ? new ReadOnlySpan<byte>(metadata, size).IndexOf("SetDllImportResolver\0"u8) >= 0
            : WasFoundByBuild(assembly);

    /// <summary>Whether its code has <c>new BundleOptions</c>. Under Native AOT that is not known.</summary>
    public static bool CreatesOptions(Assembly assembly)
    {
        bool found = false;
        if (RuntimeFeature.IsDynamicCodeSupported && assembly.TryGetRawMetadata(out byte* metadata, out int size))
        {
            var reader = new MetadataReader(metadata, size);
            foreach (MemberReferenceHandle handle in reader.MemberReferences)
            {
                MemberReference member = reader.GetMemberReference(handle);
                if (member.Parent.Kind == HandleKind.TypeReference && reader.StringComparer.Equals(member.Name, ".ctor"))
                {
                    TypeReference type = reader.GetTypeReference((TypeReferenceHandle)member.Parent);
                    found |= reader.StringComparer.Equals(type.Name, nameof(BundleOptions))
                        && reader.StringComparer.Equals(type.Namespace, nameof(NativeBundle));
                }
            }
        }
        GC.KeepAlive(assembly);
        return found;
    }

    /// <summary>The libraries that its P/Invokes name. Native AOT keeps no such list.</summary>
    public static List<string> Imports(Assembly assembly)
    {
        List<string> names = [];
        if (RuntimeFeature.IsDynamicCodeSupported && assembly.TryGetRawMetadata(out byte* metadata, out int size))
        {
            var reader = new MetadataReader(metadata, size);
            for (int row = 1; row <= reader.GetTableRowCount(TableIndex.ModuleRef); row++)
            {
                names.Add(reader.GetString(reader.GetModuleReference(MetadataTokens.ModuleReferenceHandle(row)).Name));
            }
        }
        GC.KeepAlive(assembly);
        return names;
    }

    // Native AOT has no metadata to search, so NativeBundle.targets has searched the compiler's inputs.
    private static bool WasFoundByBuild(Assembly assembly) =>
        AppContext.GetData("NativeBundle.SetsResolver." + assembly.GetName().Name) is not null;
}
