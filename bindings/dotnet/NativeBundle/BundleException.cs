using System;

namespace NativeBundle;

/// <summary>
/// A bundle could not be opened, or a library could not be loaded. The message says what failed, why,
/// and what to do about it.
/// </summary>
public sealed class BundleException : DllNotFoundException
{
    internal BundleException(BundleErrorCode code, string message, Exception? cause = null)
        : base(message, cause)
    {
        Code = code;
    }

    /// <summary>Why the call failed.</summary>
    public BundleErrorCode Code { get; }
}
