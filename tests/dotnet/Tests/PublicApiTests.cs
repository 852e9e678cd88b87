using System.Reflection;
using NativeBundle;

namespace Tests;

/// <summary>What is public has been released, so a line of the listing may be added but never changed.</summary>
public sealed class PublicApiTests
{
    private const BindingFlags Declared =
        BindingFlags.Public | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;

    [Fact]
    public void ThePublicApiIsThePinnedOne()
    {
        string[] actual = [.. typeof(Bundle).Assembly.GetExportedTypes().OrderBy(type => type.FullName, StringComparer.Ordinal).SelectMany(Describe)];
        string copy = Paths.Build("dotnet/public-api.txt");
        File.WriteAllLines(copy, actual);

        string pinned = Paths.Source("tests/dotnet/public-api.txt");
        Assert.True(actual.SequenceEqual(File.ReadLines(pinned)), $"The public API has changed: diff {pinned} {copy}");
    }

    private static IEnumerable<string> Describe(Type type)
    {
        string kind = type.IsEnum ? "enum" : type.IsAbstract ? "static class" : type.IsSealed ? "sealed class" : "class";
        IEnumerable<Type> bases = type.GetInterfaces().Except(type.BaseType!.GetInterfaces()).Where(i => i.IsVisible).Prepend(type.BaseType);
        return type.GetMembers(Declared).Select(Describe).OfType<string>().Order(StringComparer.Ordinal)
            .Select(member => "  " + member)
            .Prepend($"{kind} {type.FullName} : {string.Join(", ", bases.Select(Name))}");
    }

    // Parameters' names and defaults count, since callers' source and binaries hold them.
    private static string? Describe(MemberInfo member) => member switch
    {
        FieldInfo { IsSpecialName: true } or MethodInfo { IsSpecialName: true } or Type => null,
        FieldInfo { IsLiteral: true } field => $"{field.Name} = {field.GetRawConstantValue()}",
        PropertyInfo property => $"{property.Name} {{ get{(property.SetMethod?.IsPublic == true ? " init" : "")} }} : {Name(property.PropertyType)}",
        MethodInfo method => $"{(method.IsStatic ? "static " : "")}{method.Name}({Parameters(method)}) : {Name(method.ReturnType)}",
        ConstructorInfo constructor => $"new({Parameters(constructor)})",
        _ => member.ToString(),
    };

    private static string Parameters(MethodBase method) =>
        string.Join(", ", method.GetParameters().Select(p => $"{Name(p.ParameterType)} {p.Name}{(p.HasDefaultValue ? $" = {p.DefaultValue ?? "null"}" : "")}"));

    private static string Name(Type type) =>
        type.IsGenericType ? $"{type.Name.Split('`')[0]}<{string.Join(", ", type.GenericTypeArguments.Select(Name))}>" : type.Name;
}
