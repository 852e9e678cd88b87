namespace NativeBundle;

/// <summary>The severity of a log message.</summary>
public enum BundleLogLevel
{
    /// <summary>A trace of each step.</summary>
    Debug = 1,

    /// <summary>What was chosen and loaded.</summary>
    Info = 2,

    /// <summary>Something that works, but may not be what you intended.</summary>
    Warn = 3,

    /// <summary>No message has this level, since failures are thrown.</summary>
    Error = 4,

    /// <summary>Turns logging off. No message has this level.</summary>
    Off = 5,
}
