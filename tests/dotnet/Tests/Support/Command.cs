using System.Diagnostics;
using System.Text;

namespace Tests;

internal sealed record Outcome(int Status, string Output, string Errors)
{
    /// <summary>The lines of stdout, of a process that must have succeeded.</summary>
    public string[] Lines()
    {
        Assert.True(Status == 0, $"exit status {Status}\n{Output}\n{Errors}");
        return Output.Split(['\r', '\n'], StringSplitOptions.RemoveEmptyEntries);
    }
}

/// <summary>A real process, which none of the caller's NativeBundle settings reach.</summary>
internal sealed class Command
{
    private readonly ProcessStartInfo _start;

    public Command(string program, params string[] arguments)
    {
        _start = new ProcessStartInfo(program, arguments)
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            StandardOutputEncoding = Encoding.UTF8,
        };
        foreach (string setting in (string[])["TMPDIR", "CACHE", "VARIANT", "OVERRIDE", "LOG"])
        {
            _start.Environment.Remove("NATIVEBUNDLE_" + setting);
        }
        _start.Environment.Remove("LD_LIBRARY_PATH");
    }

    /// <summary>Sets variables, each given as NAME=value.</summary>
    public Command With(params string[] variables)
    {
        foreach (string[] variable in variables.Select(text => text.Split('=', 2)))
        {
            _start.Environment[variable[0]] = variable[1];
        }
        return this;
    }

    public Outcome Run()
    {
        using Process process = Process.Start(_start)!;
        Task<string> output = process.StandardOutput.ReadToEndAsync();
        Task<string> errors = process.StandardError.ReadToEndAsync();
        process.WaitForExit();
        return new Outcome(process.ExitCode, output.Result, errors.Result);
    }

    public string[] Lines() => Run().Lines();
}
