namespace NativeBundle;

/// <summary>How much a log message matters.</summary>
public enum BundleLogLevel
{
    /// <summary>Each step.</summary>
    Debug = 1,

    /// <summary>What was chosen and loaded.</summary>
    Info = 2,

    /// <summary>Something that works, but may not be what was meant.</summary>
    Warn = 3,

    /// <summary>A failure.</summary>
    Error = 4,

    /// <summary>As a setting: log nothing.</summary>
    Off = 5,
}
