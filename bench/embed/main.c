// Prints the size of the embedded bundle.
#include <stddef.h>
#include <stdio.h>

extern const size_t large_size;

int main(void) { return printf("%zu\n", large_size) < 0; }
