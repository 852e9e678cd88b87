namespace Tests;

/// <summary>An app that attaches in code, has a resolver of its own, and loads plug-ins.</summary>
public sealed class HostTests(HostTests.Built host) : IClassFixture<HostTests.Built>
{
    [Fact]
    public void AnAssemblysOwnResolverCallsTryResolve() => Assert.Equal(["42 7"], Run("own-resolver"));

    [Fact]
    public void AttachKeepsAResolverThatIsThereAndStillBeatsTheSystem() =>
        Assert.Equal(["1 7"], host.Run(Path.Join(host.Output("Host"), "Host.dll"), ["attach-after-own-resolver"], Workspace.SystemCopies));

    [Fact]
    public void AttachFailsWhereAResolverIsThereAndAnotherCopyWouldWin()
    {
        string[] lines = host.Run(HostBesideAnotherCopy(), ["attach-after-own-resolver"]);

        Assert.Matches("^Clash: for Host, .NET finds another \"which\" .* it has a DllImportResolver of its own", lines[0]);
    }

    [Fact]
    public void AttachingToAllAssembliesBeatsAnotherCopyInOneThatIsAlreadyLoaded() =>
        Assert.Equal(["1"], new Command(Paths.Dotnet, HostBesideAnotherCopy(), "attach-all").Lines());

    [Fact]
    public void RefuseSystemCopiesIsNotIgnoredForABundleThatIsAlreadyOpen() =>
        Assert.Equal("InvalidArgument: bundle \"which\" is already open, and not with RefuseSystemCopies", Run("late-refusal")[0]);

    [Fact]
    public void AnEarlyOpenThatFailsLetsNoSystemCopyStandIn()
    {
        Outcome outcome = Start("as-item").With(Workspace.SystemCopies, "NATIVEBUNDLE_VARIANT=which=none").Run();

        Assert.Equal(["NoVariant"], outcome.Lines());
        Assert.Contains("the bundle takes its DllImportResolver", outcome.Errors);
    }

    [Fact]
    public void OptionsFromMainCountForTheItemsBundleAndNothingLoadsIcu()
    {
        host.Dotnet("build", "Options").Lines();
        string cache = Path.Join(host.NewFolder(), "cache");

        Assert.Equal(["True 1 False"], host.Run(Path.Join(host.Output("Options"), "Options.dll"), [cache], Workspace.SystemCopies));
    }

    [Fact]
    public void AnAssemblyThatMakesOptionsKeepsItsResolver() =>
        Assert.Equal(["1 7"], host.Run(Path.Join(host.Output("Host"), "Host.dll"), ["resolver-after-item"], Workspace.SystemCopies));

    [Fact]
    public void OptionsAfterAnEarlyOpenWarn()
    {
        Assert.Contains("bundle \"which\" ignores these options", Start("late-options", "other").Run().Errors);
        Assert.Equal(["False"], Run("late-options"));
    }

    [Fact]
    public void TheFirstOfTwoBundlesSuppliesALibraryAndKeepsTheResolverFree()
    {
        Outcome outcome = Start("attach-two", host.Pack("second.nbundle", Paths.Native("system/libwhich.so"))).Run();

        Assert.Equal(["1"], outcome.Lines());
        Assert.DoesNotContain("DllImportResolver", outcome.Errors);
    }

    [Fact]
    public void DeclaredVariablesReachManagedCodeNativeCodeAndChildren()
    {
        string file = host.Pack("more.nbundle", Paths.Native("libwhich.so"), "--env", "MINE=packed", "--env", "THEIRS=modèle");

        Assert.Equal(
            [
                "FROM_ITEM: early|early|early",
                "MINE: the program's|the program's|the program's", "THEIRS: modèle|modèle|modèle",
                "MINE: the program's|the program's|the program's", "THEIRS: ||",
            ],
            Run("variables", file));
    }

    [Fact]
    public void AnAttachedFileOutlivesItsDisposal() =>
        Assert.Equal(["42"], Run("attach-file", Path.Join(host.Bundles, "binding.nbundle")));

    [Theory]
    [InlineData("alive")]
    [InlineData("alive", "host-resolver")]
    [InlineData("collected", "collectible")]
    [InlineData("collected", "collectible", "host-resolver")]
    [InlineData("collected", "collectible", "own-shim")]
    public void APluginFromBytesRunsAndLeavesNothingForEachLoadIfCollectible(string fate, params string[] flags) =>
        Assert.Equal(["4", fate, "4", fate, "4", fate, "cores 1", $"copies {(fate == "alive" ? 3 : 1)}"], Run(["plugin", host.Plugin, .. flags]));

    [Fact]
    public void ARebuildPicksUpAChangedBundleEvenIfItIsOlder()
    {
        string bundle = host.Pack("library.nbundle", Paths.Native("changed/liblibrary.so"));
        File.SetLastWriteTimeUtc(bundle, DateTime.UtcNow.AddDays(-1));

        host.Dotnet("build", "Library", "--no-restore").Lines();

        Assert.Equal("5", Run("plugin", Path.Join(host.Output("Library"), "Library.dll"))[0]);
    }

    private string[] Run(params string[] arguments) => host.Run(Path.Join(host.Output("Host"), "Host.dll"), arguments);

    private string HostBesideAnotherCopy()
    {
        string folder = host.CopyOf(host.Output("Host"));
        File.Copy(Paths.Native("system/libwhich.so"), Path.Join(folder, "libwhich.so"));
        return Path.Join(folder, "Host.dll");
    }

    private Command Start(params string[] arguments) => new(Paths.Dotnet, [Path.Join(host.Output("Host"), "Host.dll"), .. arguments]);

    public sealed class Built : Workspace
    {
        public Built()
        {
            PackAppBundles();
            Pack("declaring.nbundle", Paths.Native("system/libunbundled.so"), "--env", "FROM_ITEM=early");
            Dotnet("build", "Host").Lines();
            Dotnet("build", "Library").Lines();
            Plugin = Path.Join(NewFolder(), "Library.dll");
            File.Copy(Path.Join(Output("Library"), "Library.dll"), Plugin);
        }

        /// <summary>The plug-in's assembly alone, with no deps.json.</summary>
        public string Plugin { get; }
    }
}
