using System;
using System.Runtime.CompilerServices;

namespace NativeBundle;

/// <summary>The CRC-32 of ZIP and gzip, which .NET has only in a separate package.</summary>
internal static class Crc32
{
    // This runs once, over a megabyte, so it cannot wait for tiered compilation. It takes eight bytes
    // a step, in little-endian order, as all our platforms are.
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static unsafe uint Of(ReadOnlySpan<byte> bytes)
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
        fixed (byte* start = bytes)
        {
            byte* next = start;
            byte* end = start + bytes.Length;
            for (; end - next >= 8; next += 8)
            {
                uint low = crc ^ *(uint*)next;
                crc = table[768 + next[4]] ^ table[512 + next[5]] ^ table[256 + next[6]] ^ table[next[7]]
                    ^ table[1792 + (byte)low] ^ table[1536 + (byte)(low >> 8)]
                    ^ table[1280 + (byte)(low >> 16)] ^ table[1024 + (low >> 24)];
            }
            for (; next < end; next++)
            {
                crc = (crc >> 8) ^ table[(byte)(crc ^ *next)];
            }
        }
        return ~crc;
    }
}
