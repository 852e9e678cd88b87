namespace Tests;

/// <summary>App, built against the package that scripts/dist made for all platforms.</summary>
public sealed class DistTests : Workspace
{
    private static string Tools => Paths.Variable("NATIVEBUNDLE_TOOLS");

    // That package has the same version as this build's own, so it gets a folder of its own.
    private string[] FromDist =>
    [
        $"-p:RestoreAdditionalProjectSources={Paths.Build("dist/share/nativebundle/nuget")}",
        $"-p:RestorePackagesPath={Folder("packages")}",
        $"-p:RestoreAdditionalProjectFallbackFolders={Paths.NuGetCache("")}",
    ];

    [Fact]
    public void WideTextAndAttachingWorkOnWindowsWithDotnet8()
    {
        Pack("binding.nbundle", Dll("Core.Binding-2.6.dll", "binding.c", Dll("base.dll", "base.c")));
        Pack("which.nbundle", Dll("which.dll", "number.c", "-DNUMBER=1"));
        Pack("library.nbundle", Dll("library.dll", "number.c", "-DNUMBER=4"));
        Pack("text-folder", "--name", "text", Dll("text.dll", "text.c"));
        Dotnet("build", "App", ["-p:Mode=net8", "-p:UseAppHost=false", .. FromDist]).Lines();
        // Windows looks beside the app first, so this copy would win if the bundle did not.
        File.Copy(Dll("which.dll", "number.c", "-DNUMBER=2"), Path.Join(Output("App"), "which.dll"));
        // NativeLibrary.Load asks no resolver, so it would find this copy on the PATH.
        File.Copy(Dll("other.dll", "number.c", "-DNUMBER=2", "-Dnumber=binding_answer"), Path.Join(Folder("path"), "Core.Binding-2.6.dll"));

        Assert.Equal(
            [Expected.Text("library-import", emojiLength: 2), Expected.Text("dll-import", emojiLength: 2), "which 1", "library 4", "by-name 42", "cores 6"],
            RunOnWindows("library-import dll-import which library by-name cores"));
    }

    [Fact]
    public void ATrimmedPublishKeepsOnlyItsOwnCore()
    {
        PackAppBundles();
        string published = NewFolder();
        // Fills the shared cache with the runtime pack, which would otherwise be fetched each time.
        new Command(Paths.Dotnet, "restore", Paths.Project("App"), "-r", Platform, "-p:Mode=trimmed").With($"ArtifactsPath={NewFolder()}").Lines();

        Dotnet("publish", "App", ["-r", Platform, "-p:Mode=trimmed", "-o", published, .. FromDist]).Lines();

        Assert.Equal(["binding 42", "cores 1"], Run(Path.Join(published, "App"), ["binding", "cores"]));
    }

    [Fact]
    public void EachCoreIsNamedForItsCrcWithoutASignature()
    {
        string[] cores = Directory.GetFiles(Paths.Build("dist/share/nativebundle/cores"), "*nativebundle_core*", SearchOption.AllDirectories);

        Assert.Contains(cores, core => core.Contains("osx-arm64")); // the linker has signed that one
        foreach (string core in cores)
        {
            byte[] unsigned = NativeBundle.Bootstrap.CodeSignature.RemoveFrom(File.ReadAllBytes(core));
            Assert.EndsWith($"-{NativeBundle.Crc32.Of(unsigned):x8}", Path.GetDirectoryName(core));
        }
    }

    private static string OnWindows(string path) => "Z:" + path.Replace('/', '\\');

    // No step may fail: under Wine 8, .NET does not survive the second exception on a thread.
    private string[] RunOnWindows(string steps)
    {
        string app = OnWindows(Path.Join(Output("App"), "App.dll"));
        return new Command(Paths.Build("tests/platforms/wine"), [$"{Tools}/windows/dotnet/dotnet.exe", app, .. steps.Split(' ')])
            .With($"WINETMP={OnWindows(NewFolder())}", $"WINEPATH={OnWindows(Folder("path"))}")
            .Lines();
    }

    private string Dll(string name, string source, params string[] arguments)
    {
        string dll = Path.Join(Folder("windows"), name);
        new Command($"{Tools}/cross/win-x64/bin/cc", ["-shared", Paths.Source($"tests/dotnet/native/{source}"), .. arguments, "-o", dll]).Lines();
        return dll;
    }
}
