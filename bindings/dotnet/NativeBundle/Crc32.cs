namespace NativeBundle;

/// <summary>The CRC-32 of ZIP and gzip, which .NET has only in a separate package.</summary>
internal static class Crc32
{
    // This is the slicing-by-8 algorithm. The table is a stackalloc, because the JIT optimizes a method that has both a
    // loop and a stackalloc at its first call.
    public static unsafe uint Of(byte[] data)
    {
        // table[256 * n + b] is the CRC of the byte b followed by n zero bytes.
        uint* table = stackalloc uint[8 * 256];
        for (uint i = 0; i < 8 * 256; i++)
        {
            uint value = i < 256 ? i : table[i - 256];
            for (int bit = 0; bit < 8; bit++)
            {
                value = (value >> 1) ^ ((value & 1) * 0xEDB88320);
            }
            table[i] = value;
        }

        uint crc = uint.MaxValue;
        fixed (byte* start = data)
        {
            byte* next = start, end = start + data.Length;
            for (; end - next >= 8; next += 8)
            {
                crc = table[768 + next[4]] ^ table[512 + next[5]] ^ table[256 + next[6]] ^ table[next[7]]
                    ^ table[1792 + (byte)(crc ^ next[0])] ^ table[1536 + (byte)((crc >> 8) ^ next[1])]
                    ^ table[1280 + (byte)((crc >> 16) ^ next[2])] ^ table[1024 + ((crc >> 24) ^ next[3])];
            }
            for (; next < end; next++)
            {
                crc = (crc >> 8) ^ table[(byte)(crc ^ *next)];
            }
        }
        return ~crc;
    }
}
