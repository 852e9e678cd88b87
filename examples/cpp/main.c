/* The same as main.cpp, through the C ABI. */
#include <nativebundle/nativebundle.h>
#include <stdio.h>

int main(void) {
  nb_bundle* bundle = NULL;
  nb_library* library = NULL;
  union {
    void* address;
    int (*call)(int, int);
  } add = {NULL};

  nb_error* error = nb_open("calc.nbundle", NULL, &bundle);
  if (error == NULL) {
    error = nb_bundle_load(bundle, "calc", &library);
  }
  if (error == NULL) {
    error = nb_library_symbol(library, "add", &add.address);
  }
  if (error == NULL) {
    printf("2 + 3 = %d\n", add.call(2, 3));
  } else {
    (void)fprintf(stderr, "%s\n", nb_error_message(error));
  }

  const int status = error == NULL ? 0 : 1;
  nb_error_free(error);
  nb_library_release(library);
  nb_bundle_release(bundle);
  return status;
}
