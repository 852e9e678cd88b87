namespace NativeBundle.Resolving;

/// <summary>What can be attached: an open bundle, or an embedded one that opens when needed.</summary>
internal interface IBundleProvider
{
    Bundle Open();
}
