/* libarchive's ZIP reader names the decoders of methods that the runtime refuses. With these in
   their place they are not linked, and each fails to start, as its own library would report it. */
#include <stddef.h>

enum { bz_config_error = -9, lzma_options_error = 8 };

int BZ2_bzDecompressInit(void) { return bz_config_error; }
int BZ2_bzDecompress(void) { return bz_config_error; }
int BZ2_bzDecompressEnd(void) { return bz_config_error; }

int lzma_alone_decoder(void) { return lzma_options_error; }
int lzma_stream_decoder(void) { return lzma_options_error; }
int lzma_code(void) { return lzma_options_error; }
void lzma_end(void) {}

void* ZSTD_createDStream(void) { return NULL; }
size_t ZSTD_initDStream(void) { return (size_t)-1; }
size_t ZSTD_decompressStream(void) { return (size_t)-1; }
size_t ZSTD_DStreamOutSize(void) { return 0; }
size_t ZSTD_freeDStream(void) { return 0; }
unsigned ZSTD_isError(void) { return 1; }
const char* ZSTD_getErrorName(void) { return "the entry is neither stored nor deflated"; }
