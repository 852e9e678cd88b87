using System.Collections.Generic;

namespace NativeBundle.Resolving;

/// <summary>A bundle that can be attached: an open one, or an embedded one that is opened when needed.</summary>
internal interface IBundleProvider
{
    /// <summary>Returns false if the bundle is known to lack that library.</summary>
    bool MayHave(string library);

    /// <summary>Returns the libraries that the program may ask for, as opposed to their dependencies.</summary>
    IEnumerable<string> TopLibraries();

    Bundle Open();
}
