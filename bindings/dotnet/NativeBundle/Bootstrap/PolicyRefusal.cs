using System;
using System.ComponentModel;

namespace NativeBundle.Bootstrap;

/// <summary>A security policy that has stopped the OS from loading the core, and what the app's author can do about it.</summary>
internal sealed record PolicyRefusal(string Policy, string Fix)
{
    // From winerror.h: ERROR_INVALID_IMAGE_HASH, the two ERROR_ACCESS_DISABLED_*_BY_POLICY of AppLocker,
    // ERROR_SYSTEM_INTEGRITY_POLICY_VIOLATION, and the seven ERROR_SYSTEM_INTEGRITY_REPUTATION_*.
    private static readonly int[] WindowsErrors = [577, 786, 1260, 4551, 4556, 4557, 4558, 4559, 4580, 4581, 4582];

    /// <summary>Returns the policy that a failed load's error message points to, or null.</summary>
    public static PolicyRefusal? In(string message)
    {
        // The exception has no error number. CoreCLR's message quotes the HRESULT, but other .NET runtimes quote only
        // the OS's text, which is in the user's language.
        if (Array.Exists(WindowsErrors, error => Has($"0x8007{error:X4}") || Has(new Win32Exception(error).Message)))
        {
            return new(
                "an application control policy",
                "sign the runtime's DLL with Authenticode, or have an administrator allow it (see Smart App Control, App Control for Business and AppLocker)");
        }
        // dyld's message for a Gatekeeper refusal also mentions the code signature, so Gatekeeper is tested first.
        string? policy = Has("disallowed by system policy") || Has("sandbox blocked") ? "the App Sandbox or Gatekeeper"
            : Has("code signature") ? "library validation"
            : null;
        return policy is null ? null : new(policy, "sign the runtime's dylib with the app's own identity");

        bool Has(string part) => message.Contains(part);
    }
}
