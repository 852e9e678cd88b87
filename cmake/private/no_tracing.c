/* zstd calls these weak hooks if anything defines them. A program's own are for its own zstd. */
unsigned long long ZSTD_trace_decompress_begin(void) { return 0; }
void ZSTD_trace_decompress_end(void) {}
