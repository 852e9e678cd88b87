namespace NativeBundle.Resolving;

/// <summary>What can be attached: an open bundle, or an embedded one that opens when needed.</summary>
internal interface IBundleProvider
{
    /// <summary>False if the bundle is known to lack that library. Unpacks nothing.</summary>
    bool MayHave(string name);

    Bundle Open();
}
