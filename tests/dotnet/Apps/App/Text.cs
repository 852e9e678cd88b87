using System.Diagnostics.CodeAnalysis;
using System.Runtime.InteropServices;
using System.Runtime.InteropServices.Marshalling;
using NativeBundle;

namespace App;

/// <summary>
/// Sends each word through native/text.c. For each it reports wcslen, whether C saw its own spelling,
/// and the word as a constant of the library's, as the argument itself and as a copy for us to free.
/// </summary>
internal static partial class Text
{
    public static readonly string[] Words = ["features", "modèle", "模型", "😀"];

    public static string ThroughLibraryImport() =>
        string.Concat(Words.Select((word, i) =>
            $"{Generated.Length(word)},{Generated.IsWord(word, i)},{Generated.Word(i)},{Generated.Same(word)},{Generated.Copy(word)} "))
        + $"[{Generated.Same("")}] {Generated.Same(null) ?? "null"} {Generated.TotalLength(Words, Words.Length)}";

    public static string ThroughDllImport() =>
        string.Concat(Words.Select((word, i) =>
            $"{Classic.Length(word)},{Classic.IsWord(word, i)},{Classic.Word(i)},{Classic.Same(word)},{Classic.Copy(word)} "))
        + $"[{Classic.Same("")}] {Classic.Same(null) ?? "null"} {Enumerable.Range(0, Words.Length).Sum(i => (int)Classic.Ask(word => word, i))}";

    private static partial class Generated
    {
        [LibraryImport("text", EntryPoint = "text_length")]
        public static partial nuint Length([MarshalUsing(typeof(WideStringMarshaller))] string text);

        [LibraryImport("text", EntryPoint = "text_word")]
        [return: MarshalUsing(typeof(WideStringMarshaller))]
        public static partial string Word(int index);

        [LibraryImport("text", EntryPoint = "text_copy")]
        [return: MarshalUsing(typeof(OwnedWideStringMarshaller))]
        public static partial string Copy([MarshalUsing(typeof(WideStringMarshaller))] string text);

        [LibraryImport("text", EntryPoint = "text_is_word", StringMarshallingCustomType = typeof(WideStringMarshaller))]
        public static partial int IsWord(string text, int index);

        [LibraryImport("text", EntryPoint = "text_same", StringMarshallingCustomType = typeof(WideStringMarshaller))]
        public static partial string? Same(string? text);

        [LibraryImport("text", EntryPoint = "text_total_length", StringMarshallingCustomType = typeof(WideStringMarshaller))]
        public static partial nuint TotalLength([In] string[] texts, int count);
    }

    [SuppressMessage("Globalization", "CA2101", Justification = "The custom marshaler is what specifies it.")]
    private static class Classic
    {
        [return: MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler),
            MarshalCookie = WideStringCustomMarshaler.Owned)]
        public delegate string Callback(
            [MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler))] string text);

        [DllImport("text", EntryPoint = "text_length")]
        public static extern nuint Length(
            [MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler))] string text);

        [DllImport("text", EntryPoint = "text_word")]
        [return: MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler))]
        public static extern string Word(int index);

        [DllImport("text", EntryPoint = "text_copy")]
        [return: MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler),
            MarshalCookie = WideStringCustomMarshaler.Owned)]
        public static extern string Copy(
            [MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler))] string text);

        [DllImport("text", EntryPoint = "text_is_word")]
        public static extern int IsWord(
            [MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler))] string text,
            int index);

        [DllImport("text", EntryPoint = "text_same")]
        [return: MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler))]
        public static extern string? Same(
            [MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler))] string? text);

        [DllImport("text", EntryPoint = "text_ask")]
        public static extern nuint Ask(Callback callback, int index);
    }
}
