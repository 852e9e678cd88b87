using Microsoft.Build.Framework;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace NativeBundle.Initializer;

/// <summary>
/// Adds a module initializer, which attaches the bundles, to a compiled assembly. Only a project in C# 9 or later, for
/// .NET 5 or later, gets the initializer as generated source instead.
/// </summary>
public sealed class AddNativeBundleInitializer : Microsoft.Build.Utilities.Task
{
    internal const string Namespace = "NativeBundle.Generated";

    private const MethodAttributes Hidden = MethodAttributes.Assembly | MethodAttributes.Static | MethodAttributes.HideBySig;

    [Required]
    public string AssemblyFile { get; set; } = "";

    [Required]
    public string[] References { get; set; } = [];

    /// <summary>The calls that the initializer makes. Initializer.targets lists the kinds of step.</summary>
    [Required]
    public ITaskItem[] Steps { get; set; } = [];

    /// <summary>The private key of the assembly's strong name, if it has one.</summary>
    public string KeyFile { get; set; } = "";

    /// <summary>If this is set, the assembly is left as it is, and a changed copy is written to this folder.</summary>
    public string CopyFolder { get; set; } = "";

    /// <summary>More files to embed as resources, each under its LogicalName.</summary>
    public ITaskItem[] Resources { get; set; } = [];

    public override bool Execute()
    {
        if (!References.Any(path => Path.GetFileName(path) == "NativeBundle.dll") && Steps.All(item => item.GetMetadata("Step") is "watch" or "setting"))
        {
            return true; // the project does not reference the shim, and has no bundle to attach
        }
        using var references = new ReferenceResolver(References);
        string symbols = Path.ChangeExtension(AssemblyFile, ".pdb");
        using ModuleDefinition module = ModuleDefinition.ReadModule(AssemblyFile, new ReaderParameters
        {
            AssemblyResolver = references,
            InMemory = true,
            SymbolReaderProvider = new DefaultSymbolReaderProvider(throwIfNoSymbol: false),
            SymbolStream = File.Exists(symbols) ? new MemoryStream(File.ReadAllBytes(symbols)) : null,
            ThrowIfSymbolsAreNotMatching = false,
        });
        string name = CopyFolder.Length == 0 ? "Initializer" : "PublishedInitializer";
        if (module.GetType(Namespace, name) is not null)
        {
            return true; // the initializer was added by an earlier build
        }
        var type = new TypeDefinition(Namespace, name, TypeAttributes.Abstract | TypeAttributes.Sealed, module.TypeSystem.Object);
        module.Types.Add(type);
        type.Methods.Add(Attach(module, references));
        // ShimFinder, if the assembly has it, lets .NET find NativeBundle.dll during the call of Attach.
        MethodDefinition[] finder = [.. module.GetType(Namespace, "ShimFinder")?.Methods ?? []];
        MethodDefinition[] calls = [.. finder.Where(method => method.Name == "Start"), type.Methods[0], .. finder.Where(method => method.Name == "Stop")];
        for (int i = 0; i < calls.Length; i++)
        {
            InitializerOf(module.GetType("<Module>")).Body.Instructions.Insert(i, Instruction.Create(OpCodes.Call, calls[i]));
        }
        foreach (ITaskItem item in Resources.Where(item => !module.Resources.Any(known => known.Name == item.GetMetadata("LogicalName"))))
        {
            module.Resources.Add(new EmbeddedResource(item.GetMetadata("LogicalName"), ManifestResourceAttributes.Public, File.ReadAllBytes(item.ItemSpec)));
        }
        Write(module, CopyFolder.Length == 0 ? AssemblyFile : Path.Combine(Directory.CreateDirectory(CopyFolder).FullName, Path.GetFileName(AssemblyFile)));
        return true;
    }

    /// <summary>Returns a type's static constructor, which is created if the type has none.</summary>
    private static MethodDefinition InitializerOf(TypeDefinition owner)
    {
        MethodDefinition? initializer = owner.Methods.FirstOrDefault(method => method.Name == ".cctor");
        if (initializer is null)
        {
            initializer = new(".cctor", Hidden | MethodAttributes.SpecialName | MethodAttributes.RTSpecialName, owner.Module.TypeSystem.Void);
            initializer.Body.GetILProcessor().Emit(OpCodes.Ret);
            owner.Methods.Add(initializer);
        }
        return initializer;
    }

    private void Write(ModuleDefinition module, string file)
    {
        // The symbols go to a stream. Given a file, Cecil would record its full path in the assembly and ignore PathMap.
        using var symbols = new MemoryStream();
        bool hasPdbFile = module.SymbolReader is PortablePdbReader;
        module.Write(file, new WriterParameters
        {
            WriteSymbols = module.HasSymbols,
            SymbolWriterProvider = hasPdbFile ? new PortablePdbWriterProvider() : null,
            SymbolStream = hasPdbFile ? symbols : null,
            DeterministicMvid = true,
            StrongNameKeyBlob = KeyFile.Length == 0 ? null : File.ReadAllBytes(KeyFile),
        });
        if (hasPdbFile)
        {
            File.WriteAllBytes(Path.ChangeExtension(file, ".pdb"), symbols.ToArray());
        }
    }

    /// <summary>Generates the method that makes the call for each step.</summary>
    private MethodDefinition Attach(ModuleDefinition module, ReferenceResolver references)
    {
        TypeDefinition bundle = references.Resolve(new("NativeBundle", null)).MainModule.GetType("NativeBundle.Bundle");
        TypeReference text = module.TypeSystem.String, none = module.TypeSystem.Void;
        TypeReference assembly = CoreType("System.Reflection", "Assembly"), domain = CoreType("System", "AppDomain"), type = CoreType("System", "Type");
        var attach = new MethodDefinition("Attach", Hidden, none) { NoInlining = true };
        ILProcessor code = attach.Body.GetILProcessor();
        foreach (ITaskItem item in Steps)
        {
            switch (item.GetMetadata("Step").ToLowerInvariant())
            {
                case "watch":
                    CallShim("WatchAssemblies");
                    break;
                case "setting":
                    code.Emit(OpCodes.Call, new MethodReference("get_CurrentDomain", domain, domain));
                    code.Emit(OpCodes.Ldstr, item.ItemSpec);
                    code.Emit(OpCodes.Ldstr, item.GetMetadata("Value"));
                    code.Emit(OpCodes.Callvirt, new MethodReference("SetData", none, domain) { HasThis = true, Parameters = { new(text), new(module.TypeSystem.Object) } });
                    break;
                case "reference":
                    PushArguments(item);
                    code.Emit(OpCodes.Call, new MethodReference("GetType", type, type) { Parameters = { new(text) } });
                    CallShim("AttachReferenced");
                    break;
                case "open":
                    PushArguments(item);
                    CallShim("OpenEmbedded");
                    break;
                case string how:
                    PushArguments(item);
                    code.Emit(how == "fallback" ? OpCodes.Ldc_I4_1 : OpCodes.Ldc_I4_0);
                    CallShim("AttachEmbedded");
                    break;
            }
        }
        code.Emit(OpCodes.Ret);
        return attach;

        TypeReference CoreType(string space, string name) => new(space, name, module, module.TypeSystem.CoreLibrary);

        void CallShim(string method) => code.Emit(OpCodes.Call, module.ImportReference(bundle.Methods.Single(known => known.Name == method)));

        void PushArguments(ITaskItem item)
        {
            code.Emit(OpCodes.Call, new MethodReference("GetExecutingAssembly", assembly, assembly));
            code.Emit(OpCodes.Ldstr, item.ItemSpec);
        }
    }

    /// <summary>Finds assemblies among the compiler's references. Dispose closes them, so that no file stays locked.</summary>
    private sealed class ReferenceResolver(string[] files) : IAssemblyResolver
    {
        private readonly Dictionary<string, AssemblyDefinition> _read = [];

        public AssemblyDefinition Resolve(AssemblyNameReference name)
        {
            if (!_read.TryGetValue(name.Name, out AssemblyDefinition? assembly))
            {
                string file = files.FirstOrDefault(path => Path.GetFileNameWithoutExtension(path) == name.Name)
                    ?? throw new AssemblyResolutionException(name);
                _read[name.Name] = assembly = AssemblyDefinition.ReadAssembly(file, new ReaderParameters { AssemblyResolver = this });
            }
            return assembly;
        }

        public AssemblyDefinition Resolve(AssemblyNameReference name, ReaderParameters parameters) => Resolve(name);

        public void Dispose()
        {
            foreach (AssemblyDefinition assembly in _read.Values)
            {
                assembly.Dispose();
            }
        }
    }
}
