using Microsoft.Build.Framework;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace NativeBundle.Initializer;

/// <summary>
/// Gives a compiled assembly the module initializer that a C# project gets as source. F#, Visual
/// Basic and the C# of older frameworks have no way to write one.
/// </summary>
public sealed class AddNativeBundleInitializer : Microsoft.Build.Utilities.Task
{
    private const string MethodName = "<NativeBundle>Attach";
    private const MethodAttributes Hidden = MethodAttributes.Private | MethodAttributes.Static | MethodAttributes.HideBySig;

    [Required]
    public string AssemblyFile { get; set; } = "";

    [Required]
    public string[] References { get; set; } = [];

    /// <summary>Each is a bundle's name, with Step: true or fallback to attach it, or open. The step watch is for no bundle.</summary>
    [Required]
    public ITaskItem[] Steps { get; set; } = [];

    /// <summary>The private key of its strong name, if it has one.</summary>
    public string KeyFile { get; set; } = "";

    public override bool Execute()
    {
        if (!References.Any(path => Path.GetFileName(path) == "NativeBundle.dll") && Steps.All(item => item.GetMetadata("Step") == "watch"))
        {
            return true; // a library keeps its use of the shim to itself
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
        TypeDefinition owner = module.GetType("<Module>");
        if (owner.Methods.Any(method => method.Name == MethodName))
        {
            return true; // the compiler has not run again
        }
        MethodDefinition attach = Attach(module, references);
        owner.Methods.Add(attach);
        InitializerOf(owner).Body.Instructions.Insert(0, Instruction.Create(OpCodes.Call, attach));
        module.Write(AssemblyFile, new WriterParameters
        {
            WriteSymbols = module.HasSymbols,
            DeterministicMvid = true,
            StrongNameKeyBlob = KeyFile.Length == 0 ? null : File.ReadAllBytes(KeyFile),
        });
        return true;
    }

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

    private MethodDefinition Attach(ModuleDefinition module, ReferenceResolver references)
    {
        TypeDefinition bundle = references.Resolve(new("NativeBundle", null)).MainModule.GetType("NativeBundle.Bundle");
        var attach = new MethodDefinition(MethodName, Hidden, module.TypeSystem.Void);
        ILProcessor code = attach.Body.GetILProcessor();
        foreach (ITaskItem item in Steps)
        {
            string step = item.GetMetadata("Step").ToUpperInvariant();
            string name = step == "WATCH" ? "WatchAssemblies" : step == "OPEN" ? "OpenEmbedded" : "AttachEmbedded";
            MethodReference target = module.ImportReference(bundle.Methods.Single(method => method.Name == name));
            if (step == "WATCH")
            {
                code.Body.Instructions.Insert(0, Instruction.Create(OpCodes.Call, target));
                continue;
            }
            TypeReference assembly = target.Parameters[0].ParameterType;
            code.Emit(OpCodes.Call, new MethodReference("GetExecutingAssembly", assembly, assembly));
            code.Emit(OpCodes.Ldstr, item.ItemSpec);
            if (step != "OPEN")
            {
                code.Emit(step == "FALLBACK" ? OpCodes.Ldc_I4_1 : OpCodes.Ldc_I4_0);
            }
            code.Emit(OpCodes.Call, target);
        }
        code.Emit(OpCodes.Ret);
        return attach;
    }

    /// <summary>Finds assemblies among the compiler's references, and leaves none open.</summary>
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
