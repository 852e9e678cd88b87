using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using NativeBundle;

namespace Wrapper
{
    public static class Chain
    {
        public static int Value() => TopValue();

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static int GpuValue() => MiddleValue();

        /// <summary>Loads the other bundle, if that key has signed it, and passes wide text both ways.</summary>
        public static string Text(string key)
        {
            var options = new BundleOptions { TrustedKeys = new[] { key }, Log = BundleLogLevel.Info, LogSink = (_, _) => Messages++ };
            Bundle.Open(typeof(Chain).Assembly, "text", options).Attach(typeof(Chain).Assembly);
            return PassText();
        }

        // Mono binds a method's P/Invokes before it runs any of it.
        [MethodImpl(MethodImplOptions.NoInlining)]
        private static string PassText()
        {
            string word = Copy(Word(3));
            return $"{IsWord(word, 3)} {word == "\U0001F600"} {Messages > 0}";
        }

        private static int Messages { get; set; }

        [DllImport("gpu", EntryPoint = "middle_value", CallingConvention = CallingConvention.Cdecl)]
        private static extern int MiddleValue();

        [DllImport("top", EntryPoint = "top_value", CallingConvention = CallingConvention.Cdecl)]
        private static extern int TopValue();

        [DllImport("text", EntryPoint = "text_word", CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler))]
        private static extern string Word(int index);

        [DllImport("text", EntryPoint = "text_copy", CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler),
            MarshalCookie = WideStringCustomMarshaler.Owned)]
        private static extern string Copy(
            [MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler))] string text);

        [DllImport("text", EntryPoint = "text_is_word", CallingConvention = CallingConvention.Cdecl)]
        private static extern int IsWord(
            [MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(WideStringCustomMarshaler))] string text, int index);
    }
}
